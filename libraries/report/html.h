#pragma once

#include <string>
#include <string_view>

#include "core/image_view.h"

// Pieces of a self-contained page. Arguments are plain text unless their names say that they are HTML.
namespace corral::report {

std::string escaped(std::string_view text);

/// An <img> of one image, binned down to a thumbnail, with its contrast stretched. A constant image is grey.
std::string thumbnail(ImagesView<const float> image, std::string_view description);

std::string figure(std::string_view content_html, std::string_view caption);
std::string section(std::string_view title, std::string_view explanation, std::string_view figures_html);
std::string page(std::string_view title, std::string_view body_html);

}  // namespace corral::report
