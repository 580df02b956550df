#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "alignment/aligner.h"

namespace corral::alignment {

inline std::vector<size_t> positions_below(size_t count) {
    std::vector<size_t> positions(count);
    std::iota(positions.begin(), positions.end(), 0);
    return positions;
}

/// Some of another source's images, in a given order. The source and the indices must outlive it.
class SelectedImages final : public ImageSource {
public:
    SelectedImages(const ImageSource& all, std::span<const size_t> indices) : all_(all), indices_(indices) {}

    size_t size() const override { return indices_.size(); }
    Shape shape() const override { return all_.shape(); }
    std::string name(size_t index) const override { return all_.name(indices_[index]); }
    void read(size_t first, ImagesView<float> images) const override {
        const auto wanted = indices_.subspan(first, images.count);
        for (size_t start = 0, end = 1; start < wanted.size(); start = end++) {
            while (end < wanted.size() && wanted[end] == wanted[end - 1] + 1) ++end;
            all_.read(wanted[start], images.slice(start, end - start));
        }
    }
    void read_lines(size_t index, int y, int lines, float* pixels) const override {
        all_.read_lines(indices_[index], y, lines, pixels);
    }

private:
    const ImageSource& all_;
    std::span<const size_t> indices_;
};

/// The same, with their CTFs.
class SelectedParticles {
public:
    SelectedParticles(const Particles& all, std::span<const size_t> indices) : images_(all.images, indices) {
        if (all.ctfs.empty()) return;
        ctfs_.reserve(indices.size());
        for (const size_t index : indices) ctfs_.push_back(all.ctfs[index]);
    }

    Particles particles() const { return {images_, ctfs_}; }

private:
    SelectedImages images_;
    std::vector<Ctf> ctfs_;
};

}  // namespace corral::alignment
