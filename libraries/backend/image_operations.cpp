#include "backend/image_operations.h"

#include <fmt/core.h>

#include "backend/image_kernels.h"
#include "core/error.h"

namespace corral {
namespace {

void require(bool fits, const char* operation, ImagesView<const float> source, ImagesView<float> result) {
    if (!fits || source.size() == 0 || result.size() == 0)
        throw InputError(fmt::format("{}: cannot make {} images of {} from {} of {}", operation, result.count,
                                     to_string(result.shape), source.count, to_string(source.shape)));
    if (source.data == result.data) throw InputError(fmt::format("{}: the output is also the input", operation));
}

bool both_empty(ImagesView<const float> source, ImagesView<float> result) {
    return source.count == 0 && result.count == 0;
}

void resample_in_turn(Backend& backend, const char* operation, const Resampling& task) {
    if (both_empty(task.source, task.result)) return;
    require(task.source.count > 0 && task.result.count % task.source.count == 0, operation, task.source, task.result);
    backend.image_kernels()->resample(task);
}

}  // namespace

void apply_transform(Backend& backend, ImagesView<const float> images, const Transform* transforms, Edges edges,
                     ImagesView<float> moved) {
    if (transforms == nullptr && moved.count > 0) throw InputError("apply_transform: there are no transforms");
    resample_in_turn(backend, "apply_transform",
                     {.source = images, .result = moved, .edges = edges, .transforms = transforms});
}

void cart2polar(Backend& backend, ImagesView<const float> images, bool reversed, ImagesView<float> polar,
                float* squares) {
    if (both_empty(images, polar)) return;
    require(polar.count == images.count, "cart2polar", images, polar);
    backend.image_kernels()->resample({.source = images,
                                       .result = polar,
                                       .squares = squares,
                                       .polar = true,
                                       .reverse_x = reversed,
                                       .reverse_y = reversed});
}

void pad_and_mask(Backend& backend, ImagesView<const float> images, ImagesView<const float> mask,
                  Orientation orientation, ImagesView<float> padded, float* squares) {
    if (both_empty(images, padded)) return;
    require(padded.count == images.count && padded.shape.width >= images.shape.width &&
                padded.shape.height >= images.shape.height,
            "pad_and_mask", images, padded);
    if (mask.data != nullptr && mask.shape != images.shape)
        throw InputError(fmt::format("pad_and_mask: the mask is {}, but the images are {}", to_string(mask.shape),
                                     to_string(images.shape)));
    backend.image_kernels()->pad({images, mask.data, orientation, padded, squares});
}

void transform_and_mask(Backend& backend, ImagesView<const float> images, const Transform* transforms,
                        const float* mask, bool reversed, ImagesView<float> padded, float* squares) {
    resample_in_turn(backend, "transform_and_mask",
                     {.source = images,
                      .result = padded,
                      .squares = squares,
                      .transforms = transforms,
                      .weights = mask,
                      .reverse_x = reversed,
                      .reverse_y = reversed});
}

void transform_to_rings(Backend& backend, ImagesView<const float> images, const Transform* transforms,
                        const float* weights, bool reversed, ImagesView<float> rings) {
    resample_in_turn(backend, "transform_to_rings",
                     {.source = images,
                      .result = rings,
                      .transforms = transforms,
                      .weights = weights,
                      .polar = true,
                      .reverse_x = reversed});
}

void magnitude(Backend& backend, const std::complex<float>* values, float* magnitudes, size_t count) {
    if (count > 0) backend.image_kernels()->magnitude(values, magnitudes, count);
}

}  // namespace corral
