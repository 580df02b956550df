#pragma once

#include <memory>

#include "core/image_view.h"
#include "io/image_name.h"
#include "io/outputs.h"

namespace corral::io {

/// Writes float32 images batch after batch, so that a stack may be larger than memory.
class StackWriter {
public:
    StackWriter() = default;
    StackWriter(const StackWriter&) = delete;
    StackWriter& operator=(const StackWriter&) = delete;
    virtual ~StackWriter() = default;

    /// Whole images, or the next rows of one as a single image of fewer rows.
    virtual void append(ImagesView<const float> images) = 0;
    /// Call it after the last image, and before the outputs are committed.
    virtual void finish() = 0;
};

/// By the extension. Throws InputError if it is not that of a format that we write.
ImageFormat output_stack_format(const std::string& path);

/// A writer of `count` images, in the format that the output's name asks for.
std::unique_ptr<StackWriter> create_stack(OutputFile& output, Shape shape, size_t count, double pixel_angstrom = 1);

void write_stack(OutputFile& output, ImagesView<const float> images, double pixel_angstrom = 1);

}  // namespace corral::io
