#include "io/image_name.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "core/error.h"
#include "core/text.h"
#include "io/file.h"
#include "io/size_limits.h"

namespace corral::io {
namespace {

constexpr size_t none = std::string_view::npos;

// Paths may hold # and : too, so these count only in the last part of a name and before what could follow them.
std::string_view after_last(std::string_view name, char mark) {
    const size_t at = name.rfind(mark);
    return at != none && name.find('/', at) == none ? name.substr(at + 1) : std::string_view();
}

}  // namespace

std::optional<ImageFormat> image_format(std::string_view extension) {
    if (is_among(extension, {"stk", "spi", "spider", "xmp", "vol"})) return ImageFormat::spider;
    if (is_among(extension, {"mrcs", "mrc", "map", "st", "ali", "fixed", "rec"})) return ImageFormat::mrc;
    if (is_among(extension, {"hdf", "hdf5", "h5"})) return ImageFormat::hdf5;
    if (is_among(extension, {"tif", "tiff"})) return ImageFormat::tiff;
    if (extension == "png") return ImageFormat::png;
    return std::nullopt;
}

ImageName parse_image_name(std::string_view name) {
    const size_t start = name.starts_with('-') ? 1 : 0;
    const size_t end = std::find_if_not(name.begin() + start, name.end(), is_digit) - name.begin();
    const bool numbered =
        end > start && end < name.size() && (name[end] == '@' || (name[end] == ',' && name.find('@') != none));
    if (!numbered) return {std::nullopt, name};
    const auto number = parse_count(name.substr(0, end));
    if (!number || *number == 0 || *number > limits::rows)
        throw InputError(fmt::format("{}: images are numbered from 1 to at most {}", excerpt(name), limits::rows));
    return {number, name.substr(end + 1)};
}

std::string image_name(size_t index, std::string_view stack) { return fmt::format("{:06}@{}", index + 1, stack); }

StackName parse_stack_name(std::string_view name) {
    if (name.empty()) throw InputError("an image has no file name");
    if (const std::string_view layout = after_last(name, '#'); std::count(layout.begin(), layout.end(), ',') >= 3)
        return {std::string(name.substr(0, name.size() - layout.size() - 1)), ImageFormat::raw, std::string(layout)};

    std::string extension = extension_of(name);
    if (const std::string forced = lower_case(after_last(name, ':')); image_format(forced)) {
        name.remove_suffix(forced.size() + 1);
        extension = forced;
    }
    if (is_among(extension, {"bmp", "jpg", "jpeg", "img", "hed", "dm3", "dm4", "eer", "ser", "em", "ems", "pif", "spe",
                             "inf", "raw", "gz", "sqlite", "xml", "cs"}))
        throw InputError(fmt::format(
            "{}: .{} files are not supported; use an MRC, Spider, HDF5, TIFF or PNG file, or an .xmd or .star table",
            excerpt(name), extension));

    StackName stack{std::string(name), image_format(extension).value_or(ImageFormat::spider), {}};
    if (const size_t at = name.find('@'); stack.format == ImageFormat::hdf5 && at != none && !file_exists(stack.file)) {
        stack.detail = name.substr(0, at);
        stack.file = name.substr(at + 1);
    }
    return stack;
}

}  // namespace corral::io
