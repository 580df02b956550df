#pragma once

#include "backend/complex.h"
#include "backend/correlation.h"
#include "backend/ncc.h"

// What the backends implement for correlation.h, and the arithmetic that they share.

namespace corral {

/// A batch as an operation reads it: result i takes image (i / run) % count.
template <typename T>
struct Operand {
    ImagesView<const T> images;
    unsigned run = 1;

    HOST_DEVICE size_t offset(unsigned result) const {
        return result / run % static_cast<unsigned>(images.count) * images.shape.pixels();
    }
    HOST_DEVICE const T* of(unsigned result) const { return images.data + offset(result); }
};

struct SpectrumPairs {
    Operand<Complex> first;
    Operand<Complex> second;
    unsigned begin = 0;  ///< the number of the first result to make
    unsigned count = 0;

    HOST_DEVICE Shape shape() const { return first.images.shape; }
};

/// Where an axis of `size` lags keeps `lag`, which is from -size on.
HOST_DEVICE inline int lag_index(int lag, int size) { return lag < 0 ? lag + size : lag; }

/// Where an axis of `size` lags keeps the one at `index` among the `kept` nearest to 0.
HOST_DEVICE inline int uncropped_index(int index, int kept, int size) {
    return index <= kept / 2 ? index : index + size - kept;
}

/// Float32 transforms leave errors of a few parts in 10^7 of an image's energy in every sum that is taken from them.
inline constexpr float flat_fraction_of_energy = 4e-6F;

/// One move that a search considers.
struct Move {
    float score = -INFINITY;
    int distance = 0;
    int index = 0;

    HOST_DEVICE bool beats(const Move& other) const {
        if (score != other.score) return score > other.score;
        return distance != other.distance ? distance < other.distance : index < other.index;
    }
};

/// One image of lags.
struct Lags {
    const float* data;
    Shape shape;

    HOST_DEVICE Lags(const Operand<float>& operand, unsigned pair)
        : data(operand.of(pair)), shape(operand.images.shape) {}
    HOST_DEVICE float at(int x, int y) const {
        return data[lag_index(y, shape.height) * shape.width + lag_index(x, shape.width)];
    }
};

// Each kind of moves numbers them, and scorer(pair) gives a function from a move's number to the Move.

struct ShiftMoves {
    Operand<float> products, overlap;
    Operand<float> reference_sums, reference_squares, experimental_sums, experimental_squares;
    int zero_lag_x = 0;  ///< the lag at which the convolutions hold a shift of 0
    int zero_lag_y = 0;
    int reach_x = 0;
    int reach_y = 0;
    float least_area = 0;

    HOST_DEVICE int count() const { return (2 * reach_x + 1) * (2 * reach_y + 1); }
    HOST_DEVICE int staying_put() const { return count() / 2; }
    HOST_DEVICE int x_of(int index) const { return index % (2 * reach_x + 1) - reach_x; }
    HOST_DEVICE int y_of(int index) const { return index / (2 * reach_x + 1) - reach_y; }
    HOST_DEVICE Transform transform(int index) const {
        return Transform::shift(static_cast<float>(x_of(index)), static_cast<float>(y_of(index)));
    }

    HOST_DEVICE auto scorer(unsigned pair) const {
        const Lags areas(overlap, pair), cross(products, pair);
        const Lags a_sums(reference_sums, pair), a_squares(reference_squares, pair);
        const Lags b_sums(experimental_sums, pair), b_squares(experimental_squares, pair);
        const float a_rounding = flat_fraction_of_energy * a_squares.at(zero_lag_x, zero_lag_y);
        const float b_rounding = flat_fraction_of_energy * b_squares.at(zero_lag_x, zero_lag_y);
        return [=, this](int index) {
            const int x = x_of(index) + zero_lag_x;
            const int y = y_of(index) + zero_lag_y;
            const float area = areas.at(x, y);
            const float score =
                normalised_correlation<float>(cross.at(x, y), {a_sums.at(x, y), a_squares.at(x, y), a_rounding},
                                              {b_sums.at(x, y), b_squares.at(x, y), b_rounding}, area, -1);
            return Move{area > least_area ? score : -1, x_of(index) * x_of(index) + y_of(index) * y_of(index), index};
        };
    }
};

struct TurnMoves {
    const float* products = nullptr;  ///< for each pair, the turn by i + 1 steps at index i
    SpectrumPairs spectra;
    const Complex* reference_squares = nullptr;
    const Complex* experimental_squares = nullptr;
    Shape polar;

    HOST_DEVICE int count() const { return polar.width; }
    HOST_DEVICE int staying_put() const { return count() - 1; }
    HOST_DEVICE int steps(int index) const { return 2 * (index + 1) > count() ? index + 1 - count() : index + 1; }
    HOST_DEVICE Transform transform(int index) const {
        return Transform::turn(360.0F * static_cast<float>(steps(index)) / static_cast<float>(count()));
    }

    HOST_DEVICE auto scorer(unsigned pair) const {
        const bool normalises = reference_squares != nullptr && experimental_squares != nullptr;
        const auto moments = [&](const Operand<Complex>& images, const Complex* squares) {
            if (!normalises) return Moments<float>{};
            const float energy = squares[images.offset(pair)].re;
            return Moments<float>{images.of(pair)->re, energy, flat_fraction_of_energy * energy};
        };
        const Moments<float> a = moments(spectra.first, reference_squares);
        const Moments<float> b = moments(spectra.second, experimental_squares);
        return [=, this](int index) {
            const float sum = products[static_cast<size_t>(pair) * count() + index];
            return Move{normalises ? normalised_correlation(sum, a, b, static_cast<float>(polar.pixels()), -1.0F) : sum,
                        steps(index) < 0 ? -steps(index) : steps(index), index};
        };
    }
};

HOST_DEVICE inline bool is_allowed(const Transform& transform, const Registration& registration) {
    constexpr float rounding_px = 1e-3F;
    const float limit = registration.longest_shift_px + rounding_px;
    return transform.tx * transform.tx + transform.ty * transform.ty <= limit * limit;
}

/// The best of the moves `first`, `first + stride` and so on.
template <typename Moves>
HOST_DEVICE Move best_move(const Moves& moves, unsigned pair, const Registration& registration, int first, int stride) {
    const auto score = moves.scorer(pair);
    const Transform so_far = registration.transforms[pair];
    Move best{.index = moves.staying_put()};
    for (int index = first; index < moves.count(); index += stride) {
        const Move move = score(index);
        if (move.beats(best) && (!registration.confined || is_allowed(moves.transform(index) * so_far, registration)))
            best = move;
    }
    return best;
}

template <typename Moves>
HOST_DEVICE void make_move(const Moves& moves, unsigned pair, Move move, const Registration& registration) {
    const Transform moved = moves.transform(move.index) * registration.transforms[pair];
    if (is_allowed(moved, registration))
        registration.transforms[pair] = moved;
    else
        move = moves.scorer(pair)(moves.staying_put());
    if (registration.peaks != nullptr) registration.peaks[pair] = move.score;
}

/// Multiplies and transforms back in one go.
class FusedConvolution {
public:
    virtual ~FusedConvolution() = default;
    virtual void run(const SpectrumPairs& pairs, float* results) = 0;
};

class CorrelationKernels {
public:
    virtual ~CorrelationKernels() = default;

    /// Null if there is none for these shapes.
    virtual std::unique_ptr<FusedConvolution> plan_fused(Shape shape, Shape lags, size_t batch) = 0;
    /// How much data is best passed from one operation to the next at a time.
    virtual size_t chunk_bytes() const = 0;

    virtual void multiply(const SpectrumPairs& pairs, float scale, Complex* products) = 0;
    virtual void crop_lags(ImagesView<const float> whole, ImagesView<float> nearest) = 0;
    /// One row for each pair: the rows of its product, each times its weight, summed.
    virtual void sum_product_rows(const SpectrumPairs& pairs, const Complex* weights, Complex* sums) = 0;
    virtual void make_best_moves(const ShiftMoves& moves, const Registration& registration) = 0;
    virtual void make_best_moves(const TurnMoves& moves, const Registration& registration) = 0;
};

}  // namespace corral
