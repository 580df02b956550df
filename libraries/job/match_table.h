#pragma once

#include <span>
#include <string>
#include <vector>

#include "alignment/aligner.h"
#include "job/particle_columns.h"

namespace corral::job {

/// What anglePsi and the shifts mean in Xmipp's tables; docs/formats.md has the formulas.
enum class PoseConvention { projection, in_plane };

/// An alignment as rows: a particle's columns, then those of one of its matches.
class MatchTable {
public:
    /// RELION's dialect has one convention, and no flips: a flipped match becomes the view from the opposite side.
    MatchTable(const Inputs& inputs, const Alignment& alignment, io::Dialect dialect, PoseConvention convention);

    /// A whole file. An empty `block` gets the name that the package uses. RELION cannot disable a row, so its files
    /// leave out the particles that are unusable.
    void write(io::OutputFile& output, const std::string& block) const;
    /// The block `classes`, which names the images of `averages_stack`, then a block of rows for each reference.
    void write_classes(io::OutputFile& output, const std::string& averages_stack, bool members_by_name) const;

private:
    std::vector<std::string> match_labels() const;
    void write_rows(io::TableWriter& writer, const std::string& block, size_t count,
                    const std::function<size_t(size_t row)>& match_at) const;
    void write_xmipp_pose(size_t particle, const Match& match, io::RowText& text) const;
    void write_relion_pose(size_t particle, const Match& match, io::RowText& text) const;

    const Inputs& inputs_;
    const Alignment& alignment_;
    io::Dialect dialect_;
    PoseConvention convention_;
    bool adds_image_index_;
    int64_t class_offset_;  ///< RELION counts classes from 1, and Xmipp's galleries from 0
    std::optional<io::ImageSet::Field> optics_pixel_;
    ParticleColumns particle_columns_;
    std::vector<std::string> labels_;
};

/// For each reference, the positions in `alignment.matches` of the usable particles' matches with it, in order.
std::vector<std::vector<size_t>> members_of_classes(const Alignment& alignment, size_t references);

}  // namespace corral::job
