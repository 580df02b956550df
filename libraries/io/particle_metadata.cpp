#include "io/particle_metadata.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <unordered_map>

#include "core/error.h"
#include "core/parallel.h"
#include "io/file.h"
#include "io/table_file.h"

namespace corral::io {
namespace {

constexpr size_t rows_per_task = 8192;

enum CtfValue : size_t {
    defocus_u,
    defocus_v,
    angle,
    voltage,
    aberration,
    contrast,
    phase,
    plate_radius,
    b_factor,
    pixel,
    ctf_values
};
using CtfLabels = std::array<std::string_view, ctf_values>;
using CtfValues = std::array<std::optional<double>, ctf_values>;

constexpr CtfLabels xmipp_labels{
    "ctfDefocusU", "ctfDefocusV",      "ctfDefocusAngle", "ctfVoltage", "ctfSphericalAberration",
    "ctfQ0",       "ctfVPPphaseshift", "ctfVPPRadius",    {},           "ctfSamplingRate"};
constexpr CtfLabels relion_labels{"rlnDefocusU",
                                  "rlnDefocusV",
                                  "rlnDefocusAngle",
                                  "rlnVoltage",
                                  "rlnSphericalAberration",
                                  "rlnAmplitudeContrast",
                                  "rlnPhaseShift",
                                  {},
                                  "rlnCtfBfactor",
                                  {}};

/// Fills what is missing with each package's own defaults.
Ctf to_ctf(const CtfValues& values, bool from_relion) {
    const auto value = [&](CtfValue which, double fallback = 0) {
        return static_cast<float>(values[which].value_or(fallback));
    };
    // Xmipp's phase is in radians, and counts only if the phase plate has a radius.
    const float xmipp_phase = value(plate_radius) >= 0.0005F ? value(phase) * 180 / std::numbers::pi_v<float> : 0;
    return {.defocus_u_angstrom = value(defocus_u),
            .defocus_v_angstrom = value(defocus_v, value(defocus_u)),
            .defocus_angle_degrees = value(angle),
            .voltage_kv = value(voltage, from_relion ? 200 : 100),
            .spherical_aberration_mm = value(aberration),
            .amplitude_contrast = value(contrast),
            .phase_shift_degrees = from_relion ? value(phase) : xmipp_phase,
            .b_factor_angstrom2 = value(b_factor),
            .pixel_angstrom = value(pixel)};
}

std::vector<Ctf> ctfs_from_columns(const ImageSet& images, bool from_relion) {
    const CtfLabels& labels = from_relion ? relion_labels : xmipp_labels;
    std::array<std::optional<ImageSet::Field>, ctf_values> fields;
    for (size_t k = 0; k < ctf_values; ++k)
        if (!labels[k].empty()) fields[k] = images.find(labels[k]);
    std::vector<Ctf> ctfs(images.size());
    parallel_ranges(images.size(), rows_per_task, [&](size_t first, size_t last) {
        CtfValues values;
        for (size_t i = first; i < last; ++i) {
            for (size_t k = 0; k < ctf_values; ++k)
                if (fields[k]) values[k] = images.number(i, *fields[k]);
            ctfs[i] = to_ctf(values, from_relion);
        }
    });
    return ctfs;
}

Ctf read_ctf_model(const std::string& name, const std::string& named_in) {
    const auto [block, path] = parse_block_name(name);
    const TableFile file = TableFile::read(locate(path, named_in));
    const Table model = block.empty() ? file.block(0) : file.block(block);
    if (model.size() == 0 || !model.find(xmipp_labels[defocus_u]))
        throw InputError(fmt::format("{}: has no ctfDefocusU", model.file()));
    CtfValues values;
    for (size_t k = 0; k < ctf_values; ++k)
        if (const auto column = model.find(xmipp_labels[k]); column && !xmipp_labels[k].empty())
            values[k] = model.number(0, *column);
    return to_ctf(values, false);
}

std::vector<Ctf> ctfs_from_models(const ImageSet& images, size_t column) {
    std::unordered_map<std::string_view, Ctf> models;
    std::vector<Ctf> ctfs(images.size());
    for (size_t i = 0; i < images.size(); ++i) {
        const auto [model, is_new] = models.try_emplace(images.table().text(images.row(i), column));
        if (is_new) model->second = read_ctf_model(std::string(model->first), images.table().file());
        ctfs[i] = model->second;
    }
    return ctfs;
}

std::optional<ImageSet::Field> find_any(const ImageSet& images, std::initializer_list<std::string_view> labels) {
    for (const std::string_view label : labels)
        if (const auto field = images.find(label)) return field;
    return std::nullopt;
}

void check_ctf(const Ctf& ctf, const ImageSet& images, size_t index) {
    const auto refuse = [&](std::string_view cause) {
        throw InputError(fmt::format("{}: {}", images.table().where(images.row(index)), cause));
    };
    if (!(ctf.pixel_angstrom > 0))
        refuse("the CTF needs a pixel size, and neither the table nor the stack has one; give --sampling");
    if (!(ctf.voltage_kv > 0)) refuse("the voltage must be above 0");
    if (!(std::abs(ctf.amplitude_contrast) <= 1)) refuse("the amplitude contrast must be a fraction, at most 1");
}

}  // namespace

std::vector<float> read_pixel_sizes(const ImageSet& images, std::optional<double> stated) {
    const auto own = find_any(images, {"rlnImagePixelSize", "samplingRate", "ctfSamplingRate"});
    const auto detector = images.find("rlnDetectorPixelSize");
    const auto magnification = images.find("rlnMagnification");
    const auto size_of = [&](size_t i) {
        constexpr double angstroms_per_micrometre = 1e4;
        if (stated) return *stated;
        if (own) return images.number(i, *own);
        if (detector && magnification)
            return angstroms_per_micrometre * images.number(i, *detector) / images.number(i, *magnification);
        return images.stack(i).pixel_angstrom().value_or(0);
    };
    std::vector<float> sizes(images.size());
    parallel_for(
        images.size(), [&](size_t i) { sizes[i] = static_cast<float>(size_of(i)); }, rows_per_task);
    if (!std::all_of(sizes.begin(), sizes.end(), [](float size) { return size > 0 && std::isfinite(size); }))
        sizes.clear();
    return sizes;
}

bool has_ctfs(const ImageSet& images) {
    return find_any(images, {"ctfDefocusU", "rlnDefocusU", "ctfModel"}).has_value();
}

std::vector<Ctf> read_ctfs(const ImageSet& images, std::span<const float> pixel_sizes) {
    if (!has_ctfs(images)) return {};
    const bool from_models = !find_any(images, {"ctfDefocusU", "rlnDefocusU"});
    // A file that has both packages' columns was last edited by the package that it names its images for.
    const bool from_relion = images.find("rlnDefocusU") && (images.has_relion_labels() || !images.find("ctfDefocusU"));
    std::vector<Ctf> ctfs = from_models ? ctfs_from_models(images, *images.table().find("ctfModel"))
                                        : ctfs_from_columns(images, from_relion);
    // A model's own pixel size is its micrograph's, so that it counts only when nothing is known of the particles'.
    for (size_t i = 0; i < ctfs.size(); ++i) {
        if (!pixel_sizes.empty()) ctfs[i].pixel_angstrom = pixel_sizes[i];
        check_ctf(ctfs[i], images, i);
    }
    return ctfs;
}

std::vector<Direction> read_directions(const ImageSet& references) {
    const auto rot = find_any(references, {"angleRot", "rlnAngleRot"});
    const auto tilt = find_any(references, {"angleTilt", "rlnAngleTilt"});
    std::vector<Direction> directions(references.size());
    for (size_t i = 0; i < references.size(); ++i)
        directions[i] = {rot ? references.number(i, *rot) : 0, tilt ? references.number(i, *tilt) : 0};
    return directions;
}

View read_view(const Table& table, size_t row) {
    const auto value = [&](std::string_view label) {
        const auto column = table.find(label);
        return column ? table.number(row, *column) : 0;
    };
    const auto single = [&](std::string_view label) { return static_cast<float>(value(label)); };
    return {{value("angleRot"), value("angleTilt")},
            {single("anglePsi"), single("shiftX"), single("shiftY"), value("flip") != 0}};
}

std::vector<int64_t> read_reference_numbers(const ImageSet& references) {
    const Table& table = references.table();
    auto column = table.find("ref");
    if (!column && table.find("rlnReferenceImage")) column = table.find("rlnClassNumber");
    std::vector<int64_t> numbers(references.size());
    for (size_t i = 0; i < references.size(); ++i)
        numbers[i] = column ? table.integer(references.row(i), *column) : static_cast<int64_t>(references.row(i) + 1);
    return numbers;
}

}  // namespace corral::io
