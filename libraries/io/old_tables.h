#pragma once

#include <string>
#include <vector>

#include "io/table.h"

namespace corral::io {

struct OldTable {
    std::vector<std::string> labels;
    std::string rows;  ///< in STAR's syntax
};

/// Reads the formats that Xmipp had before STAR: a document file if line 1 says so, else a selection file.
OldTable parse_old_table(const TableText& source);

}  // namespace corral::io
