#pragma once

#include "io/stack.h"
#include "io/stack_writer.h"

namespace corral::io {

/// Reads EMAN2's layout, or a dataset of [n, y, x] or [y, x] numbers. `dataset` may be empty if only one could be
/// meant.
std::unique_ptr<Stack> open_hdf5_stack(const std::string& path, const std::string& dataset);

/// Writes EMAN2's layout, which is the one that Xmipp can index.
std::unique_ptr<StackWriter> create_hdf5_stack(OutputFile& output, Shape shape, size_t count, double pixel_angstrom);

}  // namespace corral::io
