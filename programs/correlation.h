#pragma once

#include "programs/alignment_program.h"

namespace corral {

/// Both xmipp_correlation and xmipp_cuda_correlation: they differ in the default of --backend.
class ProgCorrelation final : public AlignmentProgram {
public:
    explicit ProgCorrelation(BackendKind default_backend) : AlignmentProgram(default_backend) {}

private:
    void defineParams() override;
    void readParams() override;
    void settleOptions(job::Inputs& inputs) override;
    void arrange(Alignment& alignment, Shape shape) const override;

    std::optional<double> significance_;
};

}  // namespace corral
