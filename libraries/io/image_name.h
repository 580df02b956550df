#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace corral::io {

enum class ImageFormat { spider, mrc, hdf5, raw, tiff, png };

/// The format that a lower-case extension stands for, if we know it.
std::optional<ImageFormat> image_format(std::string_view extension);

/// `12@stack` taken apart.
struct ImageName {
    std::optional<size_t> number;  ///< from 1; none for a whole file
    std::string_view stack;
};
/// Throws InputError for a number below 1 or beyond the limit.
ImageName parse_image_name(std::string_view name);
/// Such as "000012@stack"; `index` counts from 0.
std::string image_name(size_t index, std::string_view stack);

/// A stack's name taken apart: `file`, `file:format`, `dataset@file.h5` or `file.raw#layout`.
struct StackName {
    std::string file;
    ImageFormat format = ImageFormat::spider;
    std::string detail;  ///< the dataset of an HDF5 file, or the layout of a raw one
};
/// Throws InputError for formats that we do not read. An unknown extension means Spider, as in Xmipp.
StackName parse_stack_name(std::string_view name);

}  // namespace corral::io
