#pragma once

#include <string_view>

namespace corral::io {

/// Today's name for a label that older Xmipp files spell otherwise; any other label is its own name.
std::string_view current_label(std::string_view label);

}  // namespace corral::io
