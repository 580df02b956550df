#pragma once

#include "backend/buffer.h"
#include "convolution/algorithm.h"
#include "convolution/taps.h"

namespace corral::convolution {

/// One kernel, ready for any number of images of one shape. It owns the kernel's spectrum, its plans and its working
/// memory; nothing is cached elsewhere.
class Convolver {
public:
    /// `kernel` is one image in host memory. Throws InputError if it, or its anchor, is unusable.
    Convolver(Backend& backend, ImagesView<const float> kernel, Shape image, const Options& options = {});
    /// These two make results of the given shape. The algorithm is one of algorithms_for().
    Convolver(Backend& backend, const Taps& taps, Shape result, Method method);
    Convolver(Backend& backend, const Taps& taps, Shape result, const Algorithm& algorithm);

    const Algorithm& algorithm() const { return algorithm_; }

    /// Changes to other taps of the same shape, and keeps the plans and the memory.
    void load(const Taps& taps);

    /// Both are in device memory, and must not overlap. Returns when the result is ready.
    /// Throws NonFinitePixel, or InputError if the result overflows.
    void apply(ImagesView<const float> images, ImagesView<float> result);

    /// The same for some rows of an image, given with the taps.shape.height - 1 padded rows around them.
    void apply_to_band(ImagesView<const float> band, ImagesView<float> result);

private:
    void run(ImagesView<const float> images, ImagesView<float> result, int top_margin);
    [[noreturn]] void explain_spoiled_result(ImagesView<const float> images) const;

    Backend& backend_;
    std::unique_ptr<Kernels> kernels_;
    Algorithm algorithm_;
    Shape result_shape_;
    Shape taps_shape_;
    Anchor anchor_;
    Border border_ = Border::clamp;
    float gain_ = 0;
    bool removes_levels_ = false;
    std::unique_ptr<Filter> filter_;
    Buffer<float> levels_;
};

}  // namespace corral::convolution
