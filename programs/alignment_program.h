#pragma once

#include <array>

#include "job/checkpoint_file.h"
#include "job/result_files.h"
#include "programs/backend_program.h"

namespace corral {

/// A program that reads particles and references, aligns them and writes the result. Its subclasses have the flags.
class AlignmentProgram : public BackendProgram {
public:
    /// Makes this one of several ranks. The first does the talking and the writing.
    void join(const Ranks& ranks, const Neighbours& neighbours);

protected:
    /// In the order of CtfState.
    static constexpr std::array<std::string_view, 3> ctf_keywords{"none", "flipped", "raw"};

    using BackendProgram::BackendProgram;

    void defineMethodParam();
    void readMethodParam();

    /// Checks and completes what depends on the inputs.
    virtual void settleOptions(job::Inputs& inputs) = 0;
    /// A last say in what is written.
    virtual void arrange(Alignment& /*alignment*/, Shape /*shape*/) const {}

    void warnAndNote(const std::string& warning);

    // For readParams() to fill.
    std::string particles_name_;
    std::string references_name_;
    std::optional<double> pixel_angstrom_;
    job::ResultNames names_;
    AlignmentOptions options_;
    std::optional<job::CheckpointSettings> checkpoints_;

private:
    void show() const override;
    void run() override;

    Alignment alignAll(const std::string& checkpoint_name);
    void showFindings(const Alignment& alignment, io::Dialect dialect);
    void sayAndNote(const std::string& subject, const std::string& fact);

    const Ranks* ranks_ = &Ranks::alone();
    job::RunNotes notes_;
    std::optional<job::Inputs> inputs_;
};

}  // namespace corral
