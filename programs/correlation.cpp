#include "programs/correlation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "core/error.h"

namespace corral {

void ProgCorrelation::defineParams() {
    addUsageLine("Correlates each image, and its mirror image, with each reference, and keeps the weightiest matches.");
    addParamsLine("== Files ==");
    addParamsLine("-i_ref <references> : A table (.xmd, .star, block@file) or a stack (.mrcs, .stk, .hdf)");
    addParamsLine("-i_exp <images> : The same, for the experimental images");
    addParamsLine("-o <table> : The result: RELION's format if it ends in .star, else Xmipp's");
    addParamsLine("[--odir <folder=.>] : Where outputs go, unless their names are absolute; it is created");
    addParamsLine("[--classify <name=output_classes.xmd>] : Also write each reference's weighted average to name.stk,");
    addParamsLine(": and its images to name.xmd");
    addParamsLine("[--report <page>] : Also write an HTML page of averages, sample matches and statistics");
    addParamsLine("== Search ==");
    addParamsLine("[--keep_best <n=2>] : Rows for each image");
    addParamsLine("[--significance <fraction=0.2>] : Instead, this fraction of the references and their mirror images");
    addParamsLine("[--simplifiedMd <on=true>] : Instead of either, one row for each image");
    addParamsLine("where <on> true false 1 0");
    addParamsLine("[--maxShift <pixels=10>] : The longest shift");
    defineMethodParams();
    addParamsLine("[--sizePad <pixels=100>] : Accepted for Xmipp's callers; it changes nothing");
    defineDeviceParams();
    addParamsLine("alias --device;");
    addExampleLine("Sort images into classes",
                   "-i_ref classes.xmd -i_exp images.xmd -o result.xmd --keep_best 1 --classify");
}

void ProgCorrelation::readParams() {
    readDeviceParams();
    readMethodParams();
    particles_name_ = getParam("-i_exp");
    references_name_ = getParam("-i_ref");
    names_.folder = getParam("--odir");
    names_.table = getParam("-o");
    names_.members_by_name = true;
    if (checkParam("--report")) names_.report = getParam("--report");
    options_.averages = checkParam("--classify") || checkParam("--report");
    if (getParam("--classify").empty()) throw InputError("--classify needs a name, or no value at all");
    if (checkParam("--classify"))
        names_.classes = std::filesystem::path(getParam("--classify")).replace_extension(".xmd");

    options_.mirror = true;
    options_.scoring = Scoring::two_way;
    options_.rank_by_weight = true;
    options_.max_shift_px = getDoubleParamAtLeast("--maxShift", 0);
    options_.keep_best = getIntParamAtLeast("--keep_best", 1);
    significance_ = getPositiveParamIfGiven("--significance");
    if (significance_ > 1)
        throw InputError(fmt::format("--significance is {}; it is a fraction, at most 1", *significance_));
    if (const std::string on = getParam("--simplifiedMd");
        checkParam("--simplifiedMd") && (on == "true" || on == "1")) {
        options_.keep_best = 1;
        significance_.reset();
    }
}

void ProgCorrelation::settleOptions(job::Inputs& inputs) {
    const size_t candidates = 2 * inputs.references.size();
    if (significance_) options_.keep_best = std::max(std::lround(*significance_ * static_cast<double>(candidates)), 1L);
    if (options_.keep_best > candidates)
        warnAndNote(fmt::format("--keep_best is {}, but the references and their mirror images are only {}",
                                options_.keep_best, candidates));

    const io::Table& table = inputs.references.table();
    const auto item = table.find("itemId");
    for (size_t i = 0; i < inputs.references.size(); ++i) {
        const size_t row = inputs.references.row(i);
        inputs.reference_numbers[i] = item ? table.integer(row, *item) : static_cast<int64_t>(row + 1);
    }
}

void ProgCorrelation::arrange(Alignment& alignment, Shape shape) const {
    for (auto first = alignment.matches.begin(); first != alignment.matches.end();) {
        const auto own = std::span(std::exchange(first, first + static_cast<ptrdiff_t>(alignment.matches_per_particle)),
                                   alignment.matches_per_particle);
        std::ranges::sort(own, {}, [](const Match& match) { return std::pair(match.reference, match.pose.flip); });
    }
    const float radius = correlation_radius(shape);
    for (size_t i = 0; i < alignment.averages.size(); ++i) {
        const auto at = static_cast<int>(i % shape.pixels());
        const int x = at % shape.width - shape.width / 2;
        const int y = at / shape.width - shape.height / 2;
        if (static_cast<float>(x * x + y * y) > radius * radius) alignment.averages[i] = 0;
    }
}

}  // namespace corral
