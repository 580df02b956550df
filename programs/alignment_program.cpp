#include "programs/alignment_program.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/text.h"

namespace corral {
namespace {

/// Both in the order of CtfState.
constexpr std::array<std::string_view, 3> ctf_keywords{"none", "flipped", "raw"};
constexpr std::array<std::string_view, 3> ctf_descriptions{"already corrected", "phase-flipped", "raw"};

std::string first_names(const ImageSource& images, const std::vector<size_t>& positions) {
    constexpr size_t most = 10;
    std::vector<std::string> names;
    for (size_t i = 0; i < std::min(most, positions.size()); ++i) names.push_back(images.name(positions[i]));
    if (positions.size() > most) names.push_back(fmt::format("and {} more", positions.size() - most));
    return joined(names);
}

}  // namespace

void AlignmentProgram::join(const Ranks& ranks, const Neighbours& neighbours) {
    ranks_ = &ranks;
    shareMachine(neighbours);
    runAsRank(ranks.index());
}

void AlignmentProgram::defineMethodParams() {
    addParamsLine("[--method <name=exhaustive>] : Search every pose, or alternate shifts and turns as Xmipp does,");
    addParamsLine(": which is slower and misses more");
    addParamsLine("where <name> exhaustive iterative");
    addParamsLine("[--ctf <state=auto>] : What the CTF in the rows has done to the particles; auto finds that out");
    addParamsLine("where <state> auto none flipped raw");
    addParamsLine("[--sampling <angstroms>] : The pixel size, if the files lack it or have it wrong");
}

void AlignmentProgram::readMethodParams() {
    options_.method = getParam("--method") == "iterative" ? Method::iterative : Method::exhaustive;
    if (getParam("--ctf") != "auto") options_.ctf = choice_named<CtfState>(getParam("--ctf"), ctf_keywords);
    pixel_angstrom_ = getPositiveParamIfGiven("--sampling");
}

void AlignmentProgram::checkCtfs() {
    const job::Inputs& inputs = *inputs_;
    if (inputs.ctfs.empty() && options_.ctf.value_or(CtfState::none) != CtfState::none)
        throw InputError(inputs.ctf_fault.empty() ? fmt::format("--ctf {} needs a defocus in the rows of {}",
                                                                getParam("--ctf"), particles_name_)
                                                  : inputs.ctf_fault);
    if (!inputs.ctf_fault.empty() && !options_.ctf) warnAndNote("the CTF values are not used: " + inputs.ctf_fault);
}

void AlignmentProgram::show() const {
    say(fmt::format("Particles:  {} of {} pixels, from {}", inputs_->particles.size(),
                    to_string(inputs_->particles.shape()), particles_name_));
    say(fmt::format("References: {}, from {}", inputs_->references.size(), references_name_));
}

void AlignmentProgram::warnAndNote(const std::string& warning) {
    warn(warning);
    notes_.warnings.push_back(warning);
}

void AlignmentProgram::sayAndNote(const std::string& subject, const std::string& fact) {
    say(fmt::format("{:<12}{}", subject + ":", fact));
    notes_.facts.emplace_back(subject, fact);
}

Alignment AlignmentProgram::alignAll(const std::string& checkpoint_name) {
    if (options_.keep_best == 0) return {};
    job::CheckpointFile checkpoint(checkpoint_name, checkpoints_.value_or(job::CheckpointSettings{}),
                                   [this] { return job::fingerprint_of(*inputs_, options_, devices().first()); });
    if (checkpoints_ && io::file_exists(checkpoint_name))
        checkpoints_->resume ? say("Resuming from " + checkpoint_name)
                             : warn("starting again; --resume would continue from " + checkpoint_name);
    ProgressBar bar = progressBar(inputs_->particles.size(), "particles");
    return align([this] { return devices().all(); }, {inputs_->particles, inputs_->ctfs},
                 {inputs_->references, inputs_->directions}, options_, [&](size_t done) { bar.update(done); },
                 {*ranks_, checkpoints_ ? &checkpoint : nullptr});
}

void AlignmentProgram::showFindings(const Alignment& alignment, io::Dialect dialect) {
    const Calibration& found = alignment.calibration;
    if (!inputs_->ctfs.empty() && !options_.ctf && !found.transfer.empty())
        sayAndNote("CTF",
                   fmt::format("the particles look {} (--ctf {})", ctf_descriptions.at(static_cast<size_t>(found.ctf)),
                               ctf_keywords.at(static_cast<size_t>(found.ctf))));
    if (found.effort > 1)
        sayAndNote("Search", fmt::format("effort {} of 3, as the particles are faint or the references much alike",
                                         found.effort));
    if (found.inverted_contrast)
        warnAndNote("the particles have inverted contrast: they are dark where the references are light");
    if (!alignment.blank_references.empty())
        warnAndNote("these references are constant or not finite, and match nothing: " +
                    first_names(inputs_->references, alignment.blank_references));
    if (!alignment.unusable_particles.empty())
        warnAndNote(fmt::format("these particles are constant or not finite, and are {}: {}",
                                dialect == io::Dialect::relion ? "left out" : "written with enabled -1",
                                first_names(inputs_->particles, alignment.unusable_particles)));
}

void AlignmentProgram::run() {
    const Stopwatch whole;
    Stopwatch stage;
    devices();
    inputs_.emplace(particles_name_, references_name_, pixel_angstrom_);
    checkCtfs();
    settleOptions(*inputs_);
    if (ranks_->index() > 0) {
        alignAll({});
        return;
    }
    job::ResultFiles files(names_, *inputs_, options_);
    show();
    const double read_seconds = stage.lap();

    const std::string checkpoint_name = files.table_name() + ".checkpoint";
    Alignment alignment = alignAll(checkpoint_name);
    sayAndNote("Devices", devices().names() +
                              (ranks_->count() > 1 ? fmt::format(" on the first of {} ranks", ranks_->count()) : ""));
    showFindings(alignment, files.dialect());

    stage.lap();
    files.write_report(alignment, notes_);
    arrange(alignment, inputs_->particles.shape());
    files.write(alignment, devices().first());
    if (checkpoints_) unlink(checkpoint_name.c_str());
    std::vector<StageTime> times{{"start-up", devices().seconds_to_open()}, {"read", read_seconds}};
    times.insert(times.end(), alignment.times.begin(), alignment.times.end());
    times.push_back({"write", stage.lap()});
    for (const auto& [name, seconds] : times) say(fmt::format("  {:<18}{:8.3f} s", name, seconds), 2);
    say(fmt::format("Wrote {} after {:.2f} s", files.table_name(), whole.seconds()));
}

}  // namespace corral
