#pragma once

#include "alignment/aligner.h"
#include "io/stack_writer.h"

namespace corral::job {

/// Appends each particle, brought into register with its best reference: bilinearly, with zeros from beyond its edges.
/// An unusable particle gives an image of zeros, so that positions in the stack follow the input.
void write_aligned_images(Backend& backend, const ImageSource& particles, const Alignment& alignment,
                          io::StackWriter& stack);

}  // namespace corral::job
