#include "backend/fft.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/error.h"

namespace corral {

Extent FftLayout::real_storage() const {
    if (in_place) return {2 * spectrum().x, size.y, size.z};
    return {size.x + padding.x, size.y + padding.y, size.z + padding.z};
}

int fast_fft_size(int least) {
    for (int size = round_up(std::max(least, 1), 2);; size += 2) {
        int rest = size;
        for (const int factor : {2, 3, 5, 7})
            while (rest % factor == 0) rest /= factor;
        if (rest == 1) return size;
    }
}

FftPlan::FftPlan(const FftLayout& layout) : layout_(layout) {
    const auto [x, y, z] = layout.size;
    if (std::min({x, y, z}) < 1 || layout.batch < 1 ||
        std::min({layout.padding.x, layout.padding.y, layout.padding.z}) < 0)
        throw InputError(
            fmt::format("cannot transform signals of {} x {} x {} in batches of {}", x, y, z, layout.batch));
    if (layout.packed && (x % 2 != 0 || !layout.in_place))
        throw InputError("a packed transform must be in place, and have rows of an even length");
    const Extent stored = layout.real_storage();
    if (1.0 * stored.x * stored.y * stored.z > std::numeric_limits<int>::max())
        throw InputError(
            fmt::format("cannot transform a signal of {} x {} x {}: the limit is 2^31 - 1 values", x, y, z));
}

void FftPlan::run(const void* input, void* output, size_t count) {
    if (count > 0 && (input == output) != layout_.in_place)
        throw InputError(layout_.in_place ? "an in-place transform was given two arrays"
                                          : "an out-of-place transform was given one array");
    // Neither library takes const input, though only an inverse writes to it.
    auto* from = static_cast<std::byte*>(const_cast<void*>(input));
    auto* to = static_cast<std::byte*>(output);
    for (size_t first = 0; first < count; first += layout_.batch)
        run_batch(from + first * layout_.input_bytes(), to + first * layout_.output_bytes(),
                  std::min(layout_.batch, count - first));
}

}  // namespace corral
