#include "io/stack_layout.h"

#include <fmt/core.h>

#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "io/size_limits.h"

namespace corral::io {

StackLayout checked_layout(double width, double height, double count, const std::string& file) {
    const auto within = [](double value, double limit) {
        return value >= 1 && value <= limit && value == std::floor(value);
    };
    if (!within(width, limits::image_side) || !within(height, limits::image_side) || !within(count, limits::rows))
        throw InputError(fmt::format(
            "{}: claims {} images of {} x {} pixels; the limits are 1 to {} images and 1 to {} pixels a side", file,
            count, width, height, limits::rows, limits::image_side));
    StackLayout layout;
    layout.shape = {static_cast<int>(width), static_cast<int>(height)};
    layout.count = static_cast<size_t>(count);
    return layout;
}

StackLayout parse_raw_layout(const std::string& layout, const std::string& file) {
    using enum PixelType;
    constexpr std::pair<std::string_view, PixelType> types[] = {
        {"uint8", uint8}, {"int8", int8},  {"uint16", uint16}, {"int16", int16},    {"uint32", uint32},
        {"int32", int32}, {"long", int64}, {"float", float32}, {"double", float64},
    };
    const InputError malformed(
        fmt::format("{}: expected #width,height[,count],offset,type[,r], not #{}", file, excerpt(layout)));

    std::vector<std::string_view> words = split(layout, ",");
    const bool big_endian = !words.empty() && words.back() == "r";
    if (big_endian) words.pop_back();
    if (words.size() != 4 && words.size() != 5) throw InputError(malformed);
    if (words.size() == 4) words.insert(words.begin() + 2, "1");
    const auto* type =
        std::find_if(std::begin(types), std::end(types), [&](const auto& t) { return t.first == words[4]; });
    if (type == std::end(types)) throw InputError(malformed);
    const auto size = [&](size_t word) {
        const auto value = parse_count(words[word]);
        if (!value || *value >> 48 != 0) throw InputError(malformed);
        return static_cast<double>(*value);
    };

    StackLayout raw = checked_layout(size(0), size(1), size(2), file);
    raw.offset = static_cast<uint64_t>(size(3));
    raw.type = type->second;
    raw.big_endian = big_endian;
    return raw;
}

}  // namespace corral::io
