#include "programs/align_significant.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.h"

namespace corral {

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
    addParamsLine("[--maskRadius <pixels>] : Ignore the references beyond this radius");
    addParamsLine("[--maxResolution <angstroms>] : Ignore finer detail than this");
    defineMethodParams();
    addParamsLine("== Weights ==");
    addParamsLine("[--angDistance <degrees=10>] : References this close share a pool of significance");
    addParamsLine("[--useWeightInsteadOfCC] : Rank matches by their weight");
    addParamsLine("[--allowInputSwap] : Accepted for Xmipp's callers; it changes nothing");
    addParamsLine("== Long runs ==");
    addParamsLine("[--resume] : Continue from the checkpoint beside the result, if a killed run left one");
    addParamsLine("[--checkpointEvery <seconds>] : The time between checkpoints; the default is about a minute");
    defineDeviceParams();
    addExampleLine("Assign angles from a gallery", "-i particles.xmd -r gallery.xmd -o result.xmd");
    addExampleLine("Sort RELION's particles into 2D classes",
                   "-i particles.star -r classes.mrcs -o result.star --oUpdatedRefs averages.mrcs");
}

void ProgAlignSignificant::readParams() {
    readDeviceParams();
    readMethodParams();
    particles_name_ = getParam("-i");
    references_name_ = getParam("-r");
    const auto name_if_given = [&](const char* flag) { return checkParam(flag) ? getParam(flag) : ""; };
    names_ = {
        .folder = getParam("--odir"),
        .table = getParam("-o"),
        .classes = name_if_given("--oUpdatedRefs"),
        .aligned = name_if_given("--oAligned"),
        .report = name_if_given("--report"),
        .convention = getParam("--poses") == "2d" ? job::PoseConvention::in_plane : job::PoseConvention::projection};
    options_.averages = !names_.classes.empty() || !names_.report.empty();
    options_.keep_best = getIntParamAtLeast("--keepBestN", 0);
    if (options_.keep_best == 0 && (options_.averages || !names_.aligned.empty()))
        throw InputError("--keepBestN must be at least 1 for --oUpdatedRefs, --oAligned and --report");
    if (checkParam("--maxShift")) options_.max_shift_px = getDoubleParamAtLeast("--maxShift", 0);
    options_.mirror = checkParam("--mirror");
    options_.mask_radius_px = getPositiveParamIfGiven("--maskRadius");
    options_.pool_angle_degrees = static_cast<float>(getDoubleParamAtLeast("--angDistance", 0));
    options_.rank_by_weight = checkParam("--useWeightInsteadOfCC");
    checkpoints_ = {.resume = checkParam("--resume"), .seconds = getPositiveParamIfGiven("--checkpointEvery")};
    resolution_angstrom_ = getPositiveParamIfGiven("--maxResolution");
}

void ProgAlignSignificant::settleOptions(job::Inputs& inputs) {
    if (options_.keep_best > inputs.references.size())
        throw InputError(fmt::format("--keepBestN is {}, but {} has only {} references", options_.keep_best,
                                     getParam("-r"), inputs.references.size()));
    if (options_.keep_best == 0) warnAndNote("--keepBestN is 0, so the result has no rows");

    if (resolution_angstrom_) {
        if (inputs.pixel_sizes.empty())
            throw InputError(
                fmt::format("--maxResolution needs the pixel size of {}; give --sampling", getParam("-i")));
        options_.max_frequency = inputs.pixel_angstrom() / *resolution_angstrom_;
    }
    if (inputs.pixel_sizes.empty()) return;
    std::vector<float> sizes = inputs.pixel_sizes;
    sizes.insert(sizes.end(), inputs.reference_pixel_sizes.begin(), inputs.reference_pixel_sizes.end());
    if (const auto [least, most] = std::ranges::minmax(sizes); most > 1.01F * least)
        warnAndNote(
            fmt::format("the images' pixel sizes run from {} to {} angstroms, and nothing is rescaled", least, most));
}

}  // namespace corral
