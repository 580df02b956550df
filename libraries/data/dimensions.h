#pragma once

#include <cstddef>
#include <ostream>

/// The sizes of n signals that lie one after another, x fastest. Padding is unused elements at the end of an axis.
class Dimensions {
public:
    explicit constexpr Dimensions(size_t x, size_t y = 1, size_t z = 1, size_t n = 1, size_t pad_x = 0,
                                  size_t pad_y = 0, size_t pad_z = 0)
        : x_(x), y_(y), z_(z), n_(n), pad_x_(pad_x), pad_y_(pad_y), pad_z_(pad_z) {}

    constexpr size_t x() const { return x_; }
    constexpr size_t y() const { return y_; }
    constexpr size_t z() const { return z_; }
    constexpr size_t n() const { return n_; }
    constexpr size_t xy() const { return x_ * y_; }
    constexpr size_t xyz() const { return xy() * z_; }
    constexpr size_t sizeSingle() const { return xyz(); }
    constexpr size_t size() const { return xyz() * n_; }

    constexpr size_t xPadded() const { return x_ + pad_x_; }
    constexpr size_t yPadded() const { return y_ + pad_y_; }
    constexpr size_t zPadded() const { return z_ + pad_z_; }
    constexpr size_t xyPadded() const { return xPadded() * yPadded(); }
    constexpr size_t xyzPadded() const { return xyPadded() * zPadded(); }
    constexpr size_t sizePadded() const { return xyzPadded() * n_; }

    constexpr Dimensions copyForN(size_t n) const { return Dimensions(x_, y_, z_, n, pad_x_, pad_y_, pad_z_); }
    constexpr Dimensions createSingle() const { return copyForN(1); }

    constexpr bool isValid() const { return x_ != 0 && y_ != 0 && z_ != 0 && n_ != 0; }
    constexpr bool isPadded() const { return pad_x_ != 0 || pad_y_ != 0 || pad_z_ != 0; }
    constexpr bool is1D() const { return y_ == 1 && z_ == 1; }
    constexpr bool is2D() const { return y_ != 1 && z_ == 1; }
    constexpr bool is3D() const { return y_ != 1 && z_ != 1; }
    constexpr int getDimAsNumber() const { return 1 + (is2D() ? 1 : 0) + (is3D() ? 2 : 0); }

    constexpr bool equalSizesIgnorePadding(const Dimensions& other) const {
        return x_ == other.x_ && y_ == other.y_ && z_ == other.z_ && n_ == other.n_;
    }
    constexpr bool equalPadding(const Dimensions& other) const {
        return pad_x_ == other.pad_x_ && pad_y_ == other.pad_y_ && pad_z_ == other.pad_z_;
    }
    constexpr bool equalExceptNPadded(const Dimensions& other) const { return createSingle() == other.createSingle(); }
    constexpr bool operator==(const Dimensions& other) const {
        return equalSizesIgnorePadding(other) && equalPadding(other);
    }
    constexpr bool operator!=(const Dimensions& other) const { return !(*this == other); }

    friend std::ostream& operator<<(std::ostream& stream, const Dimensions& sizes) {
        return stream << sizes.x_ << " * " << sizes.y_ << " * " << sizes.z_ << " * " << sizes.n_;
    }

private:
    size_t x_, y_, z_, n_;
    size_t pad_x_, pad_y_, pad_z_;
};
