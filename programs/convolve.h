#pragma once

#include "convolution/stack_convolver.h"
#include "io/stack_writer.h"
#include "programs/backend_program.h"

namespace corral {

class ProgConvolve final : public BackendProgram {
    void defineParams() override;
    void readParams() override;
    void run() override;

    convolution::Taps prepareKernel(const ImageSource& kernels, Shape image) const;
    void convolveInto(io::StackWriter& writer, const ImageSource& images, const convolution::Taps& taps);

    convolution::Options options_;
    size_t memory_bytes_ = 0;
};

}  // namespace corral
