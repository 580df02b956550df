#include "convolution/workspace.h"

#include <algorithm>

#include "core/error.h"

namespace corral::convolution {

void Workspace::convolve(ImagesView<const float> images, ImagesView<const float> kernel, ImagesView<float> result,
                         const Options& options) {
    const Taps taps(kernel, images.shape, options);
    const Key key{images.shape, taps.shape, options.method};
    try {
        loaded(key, taps).apply(images, result);
    } catch (const OutOfDeviceMemory&) {
        recent_.clear();  // What is kept must not be why a call fails.
        loaded(key, taps).apply(images, result);
    }
}

Convolver& Workspace::loaded(const Key& key, const Taps& taps) {
    const auto found =
        std::find_if(recent_.begin(), recent_.end(), [&](const auto& kept) { return kept.first == key; });
    if (found == recent_.end()) {
        if (recent_.size() == most_sizes) recent_.pop_back();
        return recent_.emplace_front(key, Convolver(backend_, taps, key.image, key.method)).second;
    }
    recent_.splice(recent_.begin(), recent_, found);
    found->second.load(taps);
    return found->second;
}

}  // namespace corral::convolution
