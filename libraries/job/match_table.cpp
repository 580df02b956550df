#include "job/match_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "core/orientation.h"

namespace corral::job {

std::vector<std::vector<size_t>> members_of_classes(const Alignment& alignment, size_t references) {
    std::vector<std::vector<size_t>> members(references);
    for (size_t i = 0; i < alignment.matches.size(); ++i)
        if (alignment.is_usable(i / alignment.matches_per_particle))
            members[alignment.matches[i].reference].push_back(i);
    return members;
}

MatchTable::MatchTable(const Inputs& inputs, const Alignment& alignment, io::Dialect dialect, PoseConvention convention)
    : inputs_(inputs),
      alignment_(alignment),
      dialect_(dialect),
      convention_(convention),
      adds_image_index_(!inputs.particles.table().find("imageIndex")),
      class_offset_(std::max<int64_t>(0, 1 - std::ranges::min(inputs.reference_numbers))),
      optics_pixel_(inputs.particles.optics() ? inputs.particles.find("rlnImagePixelSize") : std::nullopt),
      particle_columns_(inputs, dialect, match_labels(), alignment.calibration.ctf == CtfState::flipped),
      labels_(particle_columns_.labels()) {
    std::ranges::copy(match_labels(), std::back_inserter(labels_));
}

std::vector<std::string> MatchTable::match_labels() const {
    std::vector<std::string> labels;
    if (dialect_ == io::Dialect::relion) {
        labels = {"rlnAngleRot", "rlnAngleTilt", "rlnAnglePsi", "rlnOriginXAngst", "rlnOriginYAngst", "rlnClassNumber"};
    } else {
        labels = {"enabled", "angleRot", "angleTilt", "anglePsi", "shiftX", "shiftY", "flip", "weightSignificant"};
        if (adds_image_index_) labels.insert(labels.begin(), "imageIndex");
    }
    labels.insert(labels.end(), {"weight", "ref", "maxCC", "logLikelihood"});
    return labels;
}

void MatchTable::write_xmipp_pose(size_t particle, const Match& match, io::RowText& text) const {
    const Direction direction = inputs_.directions[match.reference];
    const Pose pose = convention_ == PoseConvention::in_plane ? to_2d_convention(match.pose) : match.pose;
    if (adds_image_index_) text.integer(static_cast<int64_t>(particle));
    text.integer(alignment_.is_usable(particle) ? 1 : -1);
    text.number(direction.rot_degrees);
    text.number(direction.tilt_degrees);
    for (const float value : {pose.psi_degrees, pose.shift_x, pose.shift_y}) text.number(value);
    text.integer(pose.flip ? 1 : 0);
    text.number(match.weight);
}

void MatchTable::write_relion_pose(size_t particle, const Match& match, io::RowText& text) const {
    const auto [direction, pose] = without_flip({inputs_.directions[match.reference], match.pose});
    // RELION divides by its optics group's pixel size, whatever the user told us.
    const double pixel =
        optics_pixel_ ? inputs_.particles.number(particle, *optics_pixel_) : inputs_.pixel_angstrom(particle);
    for (const double value : {direction.rot_degrees, direction.tilt_degrees, double{pose.psi_degrees},
                               pose.shift_x * pixel, pose.shift_y * pixel})
        text.number(value);
    text.integer(inputs_.reference_numbers[match.reference] + class_offset_);
}

void MatchTable::write_rows(io::TableWriter& writer, const std::string& block, size_t count,
                            const std::function<size_t(size_t row)>& match_at) const {
    const bool relion = dialect_ == io::Dialect::relion;
    writer.write_block(block, labels_, count, [&](size_t first, size_t last, io::RowText& text) {
        io::RowText own_cells;  // formatted once for all the rows of a particle
        size_t formatted = std::numeric_limits<size_t>::max();
        for (size_t row = first; row < last; ++row) {
            const size_t position = match_at(row);
            const size_t particle = position / alignment_.matches_per_particle;
            if (relion && !alignment_.is_usable(particle)) continue;
            if (std::exchange(formatted, particle) != particle) {
                own_cells.clear();
                particle_columns_.write(particle, own_cells);
            }
            text.tokens(own_cells.view().substr(0, own_cells.view().size() - 1));
            const Match& match = alignment_.matches[position];
            relion ? write_relion_pose(particle, match, text) : write_xmipp_pose(particle, match, text);
            text.number(match.weight);
            text.integer(inputs_.reference_numbers[match.reference]);
            text.number(match.correlation);
            text.number(match.log_likelihood);
            text.end_row();
        }
    });
}

void MatchTable::write(io::OutputFile& output, const std::string& block) const {
    io::TableWriter writer(output, dialect_);
    const bool relion = dialect_ == io::Dialect::relion;
    if (relion) particle_columns_.write_optics(writer);
    const std::string usual_name = relion ? "particles" : "noname";
    write_rows(writer, block.empty() ? usual_name : block, alignment_.matches.size(), [](size_t row) { return row; });
}

void MatchTable::write_classes(io::OutputFile& output, const std::string& averages_stack, bool members_by_name) const {
    auto members = members_of_classes(alignment_, inputs_.references.size());
    const io::ImageSet& particles = inputs_.particles;
    const auto image_of = [&](size_t match) {
        return particles.table().text(particles.row(match / alignment_.matches_per_particle), particles.image_column());
    };
    if (members_by_name)
        for (auto& own : members) std::ranges::stable_sort(own, {}, image_of);
    // With their directions, the averages can serve as the next gallery.
    const bool has_directions = inputs_.has_directions();
    std::vector<std::string> labels{"classCount", "image", "ref"};
    if (has_directions) labels.insert(labels.end(), {"angleRot", "angleTilt"});

    io::TableWriter writer(output, dialect_);
    writer.write_block("classes", labels, members.size(), [&](size_t first, size_t last, io::RowText& text) {
        for (size_t i = first; i < last; ++i) {
            text.integer(static_cast<int64_t>(members[i].size()));
            text.text(io::image_name(i, averages_stack));
            text.integer(inputs_.reference_numbers[i]);
            if (has_directions) {
                text.number(inputs_.directions[i].rot_degrees);
                text.number(inputs_.directions[i].tilt_degrees);
            }
            text.end_row();
        }
    });
    for (size_t i = 0; i < members.size(); ++i)
        write_rows(writer, fmt::format("class{:06}_images", inputs_.reference_numbers[i]), members[i].size(),
                   [&](size_t row) { return members[i][row]; });
}

}  // namespace corral::job
