#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "io/table_writer.h"
#include "job/inputs.h"

namespace corral::job {

/// The columns that describe a particle in an output table: the input's own, less those that held an earlier pose,
/// plus the translations that let the other package use the particle.
class ParticleColumns {
public:
    /// `replaced` are the labels that the caller writes itself. `phase_flipped` is said in optics groups that we make.
    ParticleColumns(const Inputs& inputs, io::Dialect dialect, std::span<const std::string> replaced,
                    bool phase_flipped);

    const std::vector<std::string>& labels() const { return labels_; }
    void write(size_t particle, io::RowText& text) const;
    /// RELION's `optics` block: the input's, or one made from the particles' own values.
    void write_optics(io::TableWriter& writer) const;

private:
    using Cell = std::function<void(size_t particle, io::RowText& text)>;

    /// Does nothing if there is a column with that label already.
    void add(std::string_view label, Cell cell);
    void add_copy(std::string_view label, size_t column);
    void add_ctf(std::string_view label, float Ctf::*value, double factor = 1);
    void add_synonyms(io::Dialect dialect);
    void add_xmipp_ctf();
    void add_relion_ctf();
    void make_optics_groups();

    const Inputs& inputs_;
    bool phase_flipped_;
    std::vector<std::string> labels_;
    std::vector<Cell> cells_;
    std::vector<size_t> group_examples_;  ///< the first particle of each optics group that we made
};

}  // namespace corral::job
