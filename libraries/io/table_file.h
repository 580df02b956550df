#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/table.h"

namespace corral::io {

/// A metadata file: Xmipp's or RELION's STAR, or an old selection or document file.
class TableFile {
public:
    /// Finds the blocks. Their rows are checked when they are asked for.
    explicit TableFile(TableText source);
    static TableFile read(const std::string& path);

    std::vector<std::string> block_names() const;
    Table block(size_t position) const;
    /// The block of that name; failing that, Xmipp's rule: a regular expression anchored at its end. It selects the
    /// first match or, if it holds one of . [ * +, all matches joined under the columns of the first.
    Table block(const std::string& pattern) const;
    /// The first block that has one of these labels.
    std::optional<Table> block_with(const std::vector<std::string_view>& labels) const;

private:
    struct Block {
        std::string name;
        std::vector<std::string> labels;
        std::vector<std::string_view> lines;  ///< rows of a loop; else the value of each label
        bool is_loop = false;
    };

    void parse_star();
    void add_label(Block& block, std::string_view line) const;
    Table concatenated(const std::vector<size_t>& positions) const;

    TableText source_;
    std::vector<Block> blocks_;
};

/// Whether a path names metadata, not images: by its extension, else by Xmipp's mark on its first line.
bool is_table_file(const std::string& path);

/// `block@file` taken apart. The block is empty if none is named.
struct BlockName {
    std::string block;
    std::string file;
};
BlockName parse_block_name(const std::string& name);

/// The block that `block@file` names, or the first of a plain file.
Table read_table(const std::string& name);

}  // namespace corral::io
