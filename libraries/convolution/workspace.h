#pragma once

#include <list>

#include "convolution/convolver.h"

namespace corral::convolution {

/// Convolves in one call. It keeps the plans and the memory of the last few sizes, which take longer to make than to
/// use, and gives them back when it is destroyed. The kernel may change from call to call.
class Workspace {
public:
    static constexpr size_t most_sizes = 4;

    explicit Workspace(Backend& backend) : backend_(backend) {}

    /// `kernel` is in host memory, `images` and `result` in device memory. Returns and throws as a Convolver does.
    void convolve(ImagesView<const float> images, ImagesView<const float> kernel, ImagesView<float> result,
                  const Options& options = {});

private:
    struct Key {
        Shape image;
        Shape taps;
        Method method;

        bool operator==(const Key&) const = default;
    };

    Convolver& loaded(const Key& key, const Taps& taps);

    Backend& backend_;
    std::list<std::pair<Key, Convolver>> recent_;  ///< the latest first
};

}  // namespace corral::convolution
