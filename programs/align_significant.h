#pragma once

#include "job/result_files.h"
#include "programs/backend_program.h"

namespace corral {

/// Both xmipp_align_significant and xmipp_cuda_align_significant: they differ in the default of --backend.
class ProgAlignSignificant final : public BackendProgram {
public:
    explicit ProgAlignSignificant(BackendKind default_backend) : BackendProgram(default_backend) {}

private:
    void defineParams() override;
    void readParams() override;
    void show() const override;
    void run() override;

    /// Checks and completes the options that depend on the inputs.
    void settleOptions();
    Alignment alignAll();
    void showFindings(const Alignment& alignment, io::Dialect dialect);
    void warnAndNote(const std::string& warning);
    void sayAndNote(const std::string& subject, const std::string& fact);

    job::ResultNames names_;
    job::RunNotes notes_;
    AlignmentOptions options_;
    std::optional<double> pixel_angstrom_;
    std::optional<double> resolution_angstrom_;
    std::optional<job::Inputs> inputs_;
};

}  // namespace corral
