#pragma once

#include "io/stack_writer.h"

namespace corral::io {

/// Uncompressed float32, a page for each image.
std::unique_ptr<StackWriter> create_tiff(OutputFile& output, Shape shape, size_t count);

/// As create_stack, but for TIFF and PNG too. A PNG file takes one image, rounded to whole numbers from 0 to 65535;
/// it has 8 bits if those hold them all.
std::unique_ptr<StackWriter> create_image_file(OutputFile& output, Shape shape, size_t count, double pixel_angstrom);

}  // namespace corral::io
