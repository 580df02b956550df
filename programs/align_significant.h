#pragma once

#include "programs/alignment_program.h"

namespace corral {

/// Both xmipp_align_significant and xmipp_cuda_align_significant: they differ in the default of --backend.
class ProgAlignSignificant final : public AlignmentProgram {
public:
    explicit ProgAlignSignificant(BackendKind default_backend) : AlignmentProgram(default_backend) {}

private:
    void defineParams() override;
    void readParams() override;
    void settleOptions(job::Inputs& inputs) override;

    std::optional<double> resolution_angstrom_;
};

}  // namespace corral
