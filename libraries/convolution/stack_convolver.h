#pragma once

#include <functional>

#include "convolution/convolver.h"
#include "core/image_source.h"

namespace corral::convolution {

/// Convolves stored images a piece at a time: several images, or a band of rows of one that is too large.
class StackConvolver {
public:
    /// Receives the results in order, in host memory, on another thread. A band comes as one image of fewer rows.
    using Sink = std::function<void(ImagesView<const float>)>;

    /// The pieces are sized to take about `memory_bytes`, or what is free if that is less.
    /// Throws OutOfDeviceMemory, with the amount needed, if not even one row fits.
    StackConvolver(Backend& backend, const ImageSource& images, const Taps& taps, Method method, size_t memory_bytes);

    const Algorithm& algorithm() const { return convolver_.algorithm(); }
    /// The rows of a band; the images' height if they are taken whole.
    int band_rows() const { return piece_.shape.height; }

    /// Throws NonFinitePixel with the image's name.
    void run(const Sink& sink);

private:
    struct Piece {
        Shape shape;
        size_t count;
        int extra_rows;  ///< that are read with a band
    };

    static Piece largest_piece(const ImageSource& images, Shape taps, size_t memory_bytes);
    bool in_bands() const { return piece_.shape != images_.shape(); }
    void read_band(size_t image, int top, ImagesView<float> band) const;
    void convolve_piece(size_t image, int top, ImagesView<float> result);

    Backend& backend_;
    const ImageSource& images_;
    PaddedAxis down_;
    Piece piece_;
    Convolver convolver_;
    Buffer<float> host_input_;
    Buffer<float> device_input_;
    Buffer<float> device_result_;
};

}  // namespace corral::convolution
