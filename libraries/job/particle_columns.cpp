#include "job/particle_columns.h"

#include <algorithm>
#include <array>
#include <map>
#include <numbers>

#include "core/text.h"
#include "io/labels.h"

namespace corral::job {
namespace {

/// They describe an earlier alignment, and some readers would prefer them to the new one.
constexpr std::array stale_labels{"anglePsi",
                                  "angleRot",
                                  "angleTilt",
                                  "shiftX",
                                  "shiftY",
                                  "shiftZ",
                                  "flip",
                                  "scale",
                                  "transformMatrix",
                                  "weightSignificant",
                                  "rlnAnglePsi",
                                  "rlnAngleRot",
                                  "rlnAngleTilt",
                                  "rlnOriginX",
                                  "rlnOriginY",
                                  "rlnOriginXAngst",
                                  "rlnOriginYAngst",
                                  "rlnClassNumber",
                                  "rlnLogLikeliContribution",
                                  "rlnMaxValueProbDistribution",
                                  "rlnNrOfSignificantSamples"};

/// RELION 3.0 has these on each particle. Later versions expect them in the optics groups alone.
constexpr std::array optics_labels{"rlnVoltage", "rlnSphericalAberration", "rlnAmplitudeContrast", "rlnMagnification",
                                   "rlnDetectorPixelSize"};

struct Synonym {
    std::string_view xmipp;
    std::string_view relion;
};
constexpr std::array synonyms{Synonym{"micrograph", "rlnMicrographName"}, Synonym{"xcoor", "rlnCoordinateX"},
                              Synonym{"ycoor", "rlnCoordinateY"}};

Ctf microscope_of(const Inputs& inputs, size_t particle) {
    if (!inputs.ctfs.empty()) return inputs.ctfs[particle];
    return {.pixel_angstrom = static_cast<float>(inputs.pixel_angstrom(particle))};
}

}  // namespace

ParticleColumns::ParticleColumns(const Inputs& inputs, io::Dialect dialect, std::span<const std::string> replaced,
                                 bool phase_flipped)
    : inputs_(inputs), phase_flipped_(phase_flipped) {
    const io::ImageSet& particles = inputs.particles;
    const bool relion = dialect == io::Dialect::relion;
    const bool makes_optics = relion && !particles.optics();
    add_copy(relion ? "rlnImageName" : "image", particles.image_column());
    if (makes_optics) make_optics_groups();

    const std::vector<std::string>& own = particles.table().labels();
    for (size_t column = 0; column < own.size(); ++column) {
        const std::string_view label = io::current_label(own[column]);
        const bool means_nothing_to_relion = label == "image" || label == "enabled";
        if (!is_among(label, replaced) && !is_among(label, stale_labels) && !(relion && means_nothing_to_relion) &&
            !(makes_optics && is_among(label, optics_labels)))
            add_copy(own[column], column);
    }
    if (relion == particles.has_relion_labels()) return;
    add_synonyms(dialect);
    if (!inputs.ctfs.empty()) relion ? add_relion_ctf() : add_xmipp_ctf();
}

void ParticleColumns::add(std::string_view label, Cell cell) {
    if (is_among(label, labels_)) return;
    labels_.emplace_back(label);
    cells_.push_back(std::move(cell));
}

void ParticleColumns::add_copy(std::string_view label, size_t column) {
    add(label, [&particles = inputs_.particles, column](size_t particle, io::RowText& text) {
        text.tokens(particles.table().token(particles.row(particle), column));
    });
}

void ParticleColumns::add_ctf(std::string_view label, float Ctf::*value, double factor) {
    add(label, [&ctfs = inputs_.ctfs, value, factor](size_t particle, io::RowText& text) {
        text.number(ctfs[particle].*value * factor);
    });
}

void ParticleColumns::add_synonyms(io::Dialect dialect) {
    const bool relion = dialect == io::Dialect::relion;
    for (const Synonym& synonym : synonyms)
        if (const auto column = inputs_.particles.table().find(relion ? synonym.xmipp : synonym.relion))
            add_copy(relion ? synonym.relion : synonym.xmipp, *column);
}

void ParticleColumns::add_xmipp_ctf() {
    add_ctf("ctfDefocusU", &Ctf::defocus_u_angstrom);
    add_ctf("ctfDefocusV", &Ctf::defocus_v_angstrom);
    add_ctf("ctfDefocusAngle", &Ctf::defocus_angle_degrees);
    add_ctf("ctfVoltage", &Ctf::voltage_kv);
    add_ctf("ctfSphericalAberration", &Ctf::spherical_aberration_mm);
    add_ctf("ctfQ0", &Ctf::amplitude_contrast);
    add_ctf("ctfSamplingRate", &Ctf::pixel_angstrom);
    if (std::ranges::all_of(inputs_.ctfs, [](const Ctf& ctf) { return ctf.phase_shift_degrees == 0; })) return;
    add_ctf("ctfVPPphaseshift", &Ctf::phase_shift_degrees, std::numbers::pi / 180);
    // The least radius at which Xmipp still applies the shift.
    add("ctfVPPRadius", [](size_t, io::RowText& text) { text.number(0.001); });
}

void ParticleColumns::add_relion_ctf() {
    add_ctf("rlnDefocusU", &Ctf::defocus_u_angstrom);
    add_ctf("rlnDefocusV", &Ctf::defocus_v_angstrom);
    add_ctf("rlnDefocusAngle", &Ctf::defocus_angle_degrees);
    add_ctf("rlnPhaseShift", &Ctf::phase_shift_degrees);
}

void ParticleColumns::make_optics_groups() {
    std::map<std::array<float, 4>, uint32_t> numbers;
    std::vector<uint32_t> groups(inputs_.particles.size());
    for (size_t particle = 0; particle < groups.size(); ++particle) {
        const Ctf ctf = microscope_of(inputs_, particle);
        const auto [group, is_new] = numbers.try_emplace(
            {ctf.voltage_kv, ctf.spherical_aberration_mm, ctf.amplitude_contrast, ctf.pixel_angstrom},
            numbers.size() + 1);
        if (is_new) group_examples_.push_back(particle);
        groups[particle] = group->second;
    }
    add("rlnOpticsGroup",
        [groups = std::move(groups)](size_t particle, io::RowText& text) { text.integer(groups[particle]); });
}

void ParticleColumns::write(size_t particle, io::RowText& text) const {
    for (const Cell& cell : cells_) cell(particle, text);
}

void ParticleColumns::write_optics(io::TableWriter& writer) const {
    if (const auto& optics = inputs_.particles.optics()) return writer.write_block("optics", *optics);
    const auto rows = [&](size_t first, size_t last, io::RowText& text) {
        for (size_t group = first; group < last; ++group) {
            const Ctf ctf = microscope_of(inputs_, group_examples_[group]);
            text.integer(static_cast<int64_t>(group + 1));
            text.text("opticsGroup" + std::to_string(group + 1));
            for (const float value :
                 {ctf.voltage_kv, ctf.spherical_aberration_mm, ctf.amplitude_contrast, ctf.pixel_angstrom})
                text.number(value);
            for (const int value : {inputs_.particles.shape().width, 2, phase_flipped_ ? 1 : 0}) text.integer(value);
            text.end_row();
        }
    };
    writer.write_block(
        "optics",
        {"rlnOpticsGroup", "rlnOpticsGroupName", "rlnVoltage", "rlnSphericalAberration", "rlnAmplitudeContrast",
         "rlnImagePixelSize", "rlnImageSize", "rlnImageDimensionality", "rlnCtfDataArePhaseFlipped"},
        group_examples_.size(), rows);
}

}  // namespace corral::job
