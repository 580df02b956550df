#pragma once

#include <string>
#include <utility>
#include <vector>

#include "alignment/aligner.h"
#include "job/inputs.h"

namespace corral::job {

/// What the program has told the user, for the report to repeat.
struct RunNotes {
    std::vector<std::pair<std::string, std::string>> facts;
    std::vector<std::string> warnings;
};

/// One self-contained HTML page about each particle's best match. The alignment must have averages.
std::string report_page(const Inputs& inputs, const Alignment& alignment, const RunNotes& notes);

}  // namespace corral::job
