#pragma once

#include <complex>
#include <memory>
#include <optional>

#include "backend/buffer.h"
#include "backend/fft.h"
#include "backend/transform.h"

// Correlation of batches of images, from their spectra, in device memory. Shapes that do not fit throw InputError.
//
// An operation makes n results from two batches whose counts divide n. Each image of the first batch serves a run of
// consecutive results, and those of the second are taken in turn. So counts of (n, n) pair the images off, (1, n)
// uses one against all, and (r, e) with n = r e makes every pair.

namespace corral {

using Spectra = ImagesView<const std::complex<float>>;

class CorrelationKernels;
class FusedConvolution;

/// The inverse transform of a product of spectra, normalised: the circular convolution of their images.
class CircularConvolution {
public:
    /// `lags` is `shape` itself, or a smaller shape with odd sides that keeps only the lags nearest 0, which is much
    /// quicker. Either way, lag 0 is the first on each axis and lag -1 the last. `batch` bounds the count of results.
    CircularConvolution(Backend& backend, Shape shape, Shape lags, size_t batch);
    ~CircularConvolution();

    Shape lags() const { return lags_; }
    void run(Spectra first, Spectra second, float* results, size_t count);

private:
    Shape shape_;
    Shape lags_;
    size_t batch_;
    std::unique_ptr<CorrelationKernels> kernels_;
    std::unique_ptr<FusedConvolution> fused_;
    // Without a fused kernel, results are made a chunk at a time.
    size_t chunk_ = 0;
    std::optional<Fft<float>> inverse_;
    Buffer<std::complex<float>> products_;
    Buffer<float> uncropped_;
};

/// Where a search leaves what it finds: each move is composed on the left of its transform.
struct Registration {
    Transform* transforms = nullptr;
    float* peaks = nullptr;  ///< the correlations after the moves; may be null
    size_t count = 0;
    float longest_shift_px = 0;  ///< a move is not made if the transform's shift would then be longer
    bool confined = false;       ///< then the best move that stays within it is made instead
};

/// Images that went through pad_and_mask, references upright and experimental ones reversed about the centre.
struct MaskedImages {
    Spectra spectra;
    /// The side information: the images, and their squares, convolved with the upright padded mask.
    ImagesView<const float> sums;
    ImagesView<const float> squares;
};

/// The mask must be symmetric about the centre of the image.
struct MaskOverlap {
    ImagesView<const float> areas;  ///< the upright padded mask convolved with itself
    float mask_area = 0;
};

/// Finds the whole-pixel shift of highest masked normalised correlation (Padfield's).
/// A shift scores -1 if the masks overlap too little or either image is flat there. Ties go to the shortest.
class ShiftSearch {
public:
    /// Of the mask's area.
    static constexpr float least_overlap = 0.4F;

    /// Searches up to `reach_px` along each axis.
    ShiftSearch(Backend& backend, Shape image, Shape padded, int reach_px, size_t batch);

    /// Makes side information for the lags that the search reads. That of the whole padded shape serves too.
    CircularConvolution& convolution() { return convolution_; }

    void compose_best(const MaskedImages& references, const MaskedImages& experimental, const MaskOverlap& overlap,
                      const Registration& registration);

private:
    Backend& backend_;
    Shape image_;
    Shape padded_;
    int reach_px_;
    CircularConvolution convolution_;
    Buffer<float> products_;
};

enum class PolarForm {
    planes,  ///< 2D spectra of cart2polar's output
    rings,   ///< 1D spectra of the rows of transform_to_rings' output, which are quicker to make, but without squares
};

/// References are upright, and experimental images reversed.
struct PolarImages {
    Spectra spectra;
    /// Those of the squares, in the same layout. If null, the search gives plain sums of products as its peaks.
    const std::complex<float>* squares = nullptr;
};

/// Finds the turn, among as many as the polar images have columns, of highest normalised correlation between them.
/// Flat images score -1. Ties go to the smallest turn.
class TurnSearch {
public:
    TurnSearch(Backend& backend, Shape polar, PolarForm form, size_t batch);

    void compose_best(const PolarImages& references, const PolarImages& experimental, const Registration& registration);

private:
    Backend& backend_;
    Shape polar_;
    size_t batch_;
    Fft<float> inverse_;
    Buffer<std::complex<float>> ring_phases_;
    Buffer<std::complex<float>> ring_sums_;
    Buffer<float> products_;
};

}  // namespace corral
