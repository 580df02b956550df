#pragma once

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
    using BackendProgram::BackendProgram;

    /// --method, --ctf and --sampling.
    void defineMethodParams();
    void readMethodParams();

    /// Checks and completes what depends on the inputs.
    virtual void settleOptions(job::Inputs& inputs) = 0;
    /// A last say in what is written.
    virtual void arrange(Alignment& /*alignment*/, Shape /*shape*/) const {}

    void warnAndNote(const std::string& warning);

    // For readParams() to fill.
    std::string particles_name_;
    std::string references_name_;
    job::ResultNames names_;
    AlignmentOptions options_;
    std::optional<job::CheckpointSettings> checkpoints_;

private:
    void show() const override;
    void run() override;

    void checkCtfs();
    Alignment alignAll(const std::string& checkpoint_name);
    void showFindings(const Alignment& alignment, io::Dialect dialect);
    void sayAndNote(const std::string& subject, const std::string& fact);

    const Ranks* ranks_ = &Ranks::alone();
    std::optional<double> pixel_angstrom_;
    job::RunNotes notes_;
    std::optional<job::Inputs> inputs_;
};

}  // namespace corral
