#pragma once

#include <string>

#include "core/image_view.h"

namespace corral::testing {

/// Writes MRC files of the kinds that other programs make, sharing no code with our reader or writer.
struct MrcFile {
    int mode = 2;
    bool big_endian = false;
    int extended_bytes = 0;

    /// It has neither the "MAP " mark nor a machine stamp.
    std::string header(Shape shape, int count) const;
    /// Integer modes drop fractions; float16 drops the bits that it lacks, and takes only 0 and normal numbers.
    std::string pixels(ImagesView<const float> images) const;
    std::string bytes(ImagesView<const float> images) const {
        return header(images.shape, static_cast<int>(images.count)) + pixels(images);
    }
};

}  // namespace corral::testing
