#pragma once

#include <complex>

#include "backend/backend.h"
#include "backend/transform.h"
#include "core/image_view.h"

// Batched operations on images in device memory. Outputs must not overlap inputs. Shapes that do not fit together
// throw InputError. `squares`, where it is not null, receives the square of each value of the output before it.

namespace corral {

/// What lies beyond an image.
enum class Edges {
    mirrored,  ///< as in Xmipp: pixel -1 is pixel 1, and pixel `size` is pixel `size` - 1
    zero,
};

/// Reversing one of two images makes the plain product of their spectra a correlation.
enum class Orientation {
    upright,
    reversed,               ///< the last pixel of each axis comes first
    reversed_about_centre,  ///< the same, but the centre stays put: one pixel further along an even axis
};

/// moved[i](x) = image(transforms[i]^-1 x), bilinearly. There may be a multiple of the images to make: they are then
/// taken in turn, image i % images.count. The two shapes may differ; their centres correspond.
void apply_transform(Backend& backend, ImagesView<const float> images, const Transform* transforms, Edges edges,
                     ImagesView<float> moved);

/// polar(a, r) = image(centre + r (cos, sin)(2 pi a / polar width)), bilinearly, with mirrored edges.
void cart2polar(Backend& backend, ImagesView<const float> images, bool reversed, ImagesView<float> polar,
                float* squares = nullptr);

/// Puts image x mask among zeros, at the offset (padded size - size) / 2. A mask without data counts as all ones.
void pad_and_mask(Backend& backend, ImagesView<const float> images, ImagesView<const float> mask,
                  Orientation orientation, ImagesView<float> padded, float* squares = nullptr);

/// apply_transform into a padded shape, times a mask of that shape, in one pass. `transforms` may be null, for none.
/// `reversed` is about the centre.
void transform_and_mask(Backend& backend, ImagesView<const float> images, const Transform* transforms,
                        const float* mask, bool reversed, ImagesView<float> padded, float* squares);

/// apply_transform and cart2polar in one pass, times `weights` of the polar shape. Either pointer may be null.
/// `reversed` applies to the angles alone.
void transform_to_rings(Backend& backend, ImagesView<const float> images, const Transform* transforms,
                        const float* weights, bool reversed, ImagesView<float> rings);

void magnitude(Backend& backend, const std::complex<float>* values, float* magnitudes, size_t count);

}  // namespace corral
