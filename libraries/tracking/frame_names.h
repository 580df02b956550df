#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace corral::tracking {

/// Numbers in names count by value, so that 2.tif comes before 10.tif.
bool in_numeric_order(std::string_view first, std::string_view second);

struct FrameNames {
    std::vector<std::string> images;  ///< what io::ImageSet takes
    std::vector<std::string> lists;   ///< the text files that named some of them
    bool reordered = false;           ///< the arguments were a shell's expansion of a pattern
};

/// Each argument is an image or stack; a folder or a pattern, whose files come in numeric order; or a .txt or .lst file
/// with one name on each line. Arguments keep their order, unless they are just what a shell makes of a pattern such as
/// *.tif: three or more files, all of their kind in a folder, in alphabetical order.
FrameNames list_frames(const std::vector<std::string>& arguments);

}  // namespace corral::tracking
