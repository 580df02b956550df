#include "programs/align_significant.h"

#include <fmt/core.h>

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

void ProgAlignSignificant::defineParams() {
    addUsageLine("Finds the references that best match each particle, with the rotation and shift of each match.");
    addParamsLine("== Files ==");
    addParamsLine("-i <particles> : A table (.xmd, .star, block@file) or a stack (.mrcs, .stk, .hdf)");
    addParamsLine("-r <references> : The same; a gallery of projections, or 2D classes");
    addParamsLine("-o <table> : The result: RELION's format if it ends in .star, else Xmipp's");
    addParamsLine("[--odir <folder=.>] : Where outputs go, unless their names are absolute; it is created");
    addParamsLine("[--oUpdatedRefs <base>] : Also write each reference's weighted average to base.stk, and its");
    addParamsLine(": particles to base.xmd. Name a .mrcs or .hdf file for averages in that format");
    addParamsLine("[--oAligned <stack>] : Also write each particle in register with its best reference");
    addParamsLine("[--report <page>] : Also write an HTML page of averages, sample matches and statistics");
    addParamsLine("[--poses <convention=projection>] : What the angle and shifts mean: reconstruction reads");
    addParamsLine(": `projection`, and xmipp_transform_geometry `2d`");
    addParamsLine("where <convention> projection 2d");
    addParamsLine("== Search ==");
    addParamsLine("[--keepBestN <n=1>] : Rows for each particle, best first");
    addParamsLine("[--maxShift <pixels>] : The longest shift; the default is a quarter of the box");
    addParamsLine("[--mirror] : Also try the mirror image of each reference");
    addParamsLine("[--ctf <state=auto>] : What the CTF in the rows has done to the particles; auto finds that out");
    addParamsLine("where <state> auto none flipped raw");
    addParamsLine("[--maskRadius <pixels>] : Ignore the references beyond this radius");
    addParamsLine("[--maxResolution <angstroms>] : Ignore finer detail than this");
    addParamsLine("[--sampling <angstroms>] : The pixel size, if the files lack it or have it wrong");
    addParamsLine("== Weights ==");
    addParamsLine("[--angDistance <degrees=10>] : References this close share a pool of significance");
    addParamsLine("[--useWeightInsteadOfCC] : Rank matches by their weight");
    addParamsLine("[--allowInputSwap] : Accepted for Xmipp's callers; it changes nothing");
    defineDeviceParams();
    addExampleLine("Assign angles from a gallery", "-i particles.xmd -r gallery.xmd -o result.xmd");
    addExampleLine("Sort RELION's particles into 2D classes",
                   "-i particles.star -r classes.mrcs -o result.star --oUpdatedRefs averages.mrcs");
}

void ProgAlignSignificant::readParams() {
    readDeviceParams();
    const auto name_if_given = [&](const char* flag) { return checkParam(flag) ? getParam(flag) : ""; };
    names_ = {
        .folder = getParam("--odir"),
        .table = getParam("-o"),
        .classes = name_if_given("--oUpdatedRefs"),
        .aligned = name_if_given("--oAligned"),
        .report = name_if_given("--report"),
        .convention = getParam("--poses") == "2d" ? job::PoseConvention::in_plane : job::PoseConvention::projection};
    options_.averages = !names_.classes.empty() || !names_.report.empty();
    options_.keep_best = getIntParamAtLeast("--keepBestN", options_.averages || !names_.aligned.empty() ? 1 : 0);
    if (checkParam("--maxShift")) options_.max_shift_px = getDoubleParamAtLeast("--maxShift", 0);
    options_.mirror = checkParam("--mirror");
    if (const auto* keyword = std::ranges::find(ctf_keywords, getParam("--ctf")); keyword != ctf_keywords.end())
        options_.ctf = static_cast<CtfState>(keyword - ctf_keywords.begin());
    options_.mask_radius_px = getPositiveParamIfGiven("--maskRadius");
    options_.pool_angle_degrees = static_cast<float>(getDoubleParamAtLeast("--angDistance", 0));
    options_.rank_by_weight = checkParam("--useWeightInsteadOfCC");
    pixel_angstrom_ = getPositiveParamIfGiven("--sampling");
    resolution_angstrom_ = getPositiveParamIfGiven("--maxResolution");
}

void ProgAlignSignificant::show() const {
    say(fmt::format("Particles:  {} of {} pixels, from {}", inputs_->particles.size(),
                    to_string(inputs_->particles.shape()), getParam("-i")));
    say(fmt::format("References: {}, from {}", inputs_->references.size(), getParam("-r")));
}

void ProgAlignSignificant::warnAndNote(const std::string& warning) {
    warn(warning);
    notes_.warnings.push_back(warning);
}

void ProgAlignSignificant::sayAndNote(const std::string& subject, const std::string& fact) {
    say(fmt::format("{:<12}{}", subject + ":", fact));
    notes_.facts.emplace_back(subject, fact);
}

void ProgAlignSignificant::settleOptions() {
    const job::Inputs& inputs = *inputs_;
    if (options_.keep_best > inputs.references.size())
        throw InputError(fmt::format("--keepBestN is {}, but {} has only {} references", options_.keep_best,
                                     getParam("-r"), inputs.references.size()));
    if (options_.keep_best == 0) warnAndNote("--keepBestN is 0, so the result has no rows");

    if (inputs.ctfs.empty() && options_.ctf.value_or(CtfState::none) != CtfState::none)
        throw InputError(inputs.ctf_fault.empty() ? fmt::format("--ctf {} needs a defocus in the rows of {}",
                                                                getParam("--ctf"), getParam("-i"))
                                                  : inputs.ctf_fault);
    if (!inputs.ctf_fault.empty() && !options_.ctf) warnAndNote("the CTF values are not used: " + inputs.ctf_fault);

    if (resolution_angstrom_) {
        if (inputs.pixel_sizes.empty())
            throw InputError(
                fmt::format("--maxResolution needs the pixel size of {}; give --sampling", getParam("-i")));
        options_.max_frequency = inputs.pixel_angstrom() / *resolution_angstrom_;
    }
    if (inputs.pixel_sizes.empty()) return;
    if (const auto [least, most] = std::ranges::minmax(inputs.pixel_sizes); most > 1.01F * least)
        warnAndNote(fmt::format("the particles' pixel sizes run from {} to {} angstroms, and nothing is rescaled",
                                least, most));
}

Alignment ProgAlignSignificant::alignAll() {
    if (options_.keep_best == 0) return {};
    ProgressBar bar = progressBar(inputs_->particles.size(), "particles");
    return align([this] { return devices().all(); }, {inputs_->particles, inputs_->ctfs},
                 {inputs_->references, inputs_->directions}, options_, [&](size_t done) { bar.update(done); });
}

void ProgAlignSignificant::showFindings(const Alignment& alignment, io::Dialect dialect) {
    const Calibration& found = alignment.calibration;
    if (!inputs_->ctfs.empty() && !options_.ctf && !alignment.matches.empty())
        sayAndNote("CTF",
                   fmt::format("the particles look {} (--ctf {})", ctf_descriptions.at(static_cast<size_t>(found.ctf)),
                               ctf_keywords.at(static_cast<size_t>(found.ctf))));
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

void ProgAlignSignificant::run() {
    const Stopwatch whole;
    Stopwatch stage;
    devices();
    inputs_.emplace(getParam("-i"), getParam("-r"), pixel_angstrom_);
    settleOptions();
    job::ResultFiles files(names_, *inputs_, options_);
    show();
    const double read_seconds = stage.lap();

    const Alignment alignment = alignAll();
    sayAndNote("Devices", devices().names());
    showFindings(alignment, files.dialect());

    stage.lap();
    files.write(alignment, devices().first(), notes_);
    std::vector<StageTime> times{{"start-up", devices().seconds_to_open()}, {"read", read_seconds}};
    times.insert(times.end(), alignment.times.begin(), alignment.times.end());
    times.push_back({"write", stage.lap()});
    for (const auto& [name, seconds] : times) say(fmt::format("  {:<18}{:8.3f} s", name, seconds), 2);
    say(fmt::format("Wrote {} after {:.2f} s", files.table_name(), whole.seconds()));
}

}  // namespace corral
