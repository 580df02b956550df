#include "report/html.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "io/picture.h"

namespace corral::report {
namespace {

constexpr int thumbnail_side = 96;
constexpr size_t clipped_fraction_inverse = 500;  // at each end of the grey scale

constexpr std::string_view style = R"(
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff; max-width: 1110px;
       margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h2 { margin: 1.5em 0 0 }
p { color: #566070; margin: .2em 0 .8em }
th { text-align: left; padding-right: 1.5em; vertical-align: top; white-space: nowrap }
.warning { background: #fff4da; border-left: 4px solid #d98a00; color: inherit; padding: .5em .8em; margin-top: .8em }
.figures { display: flex; flex-wrap: wrap; gap: 14px 24px }
figure { margin: 0 }
figcaption { font-size: 13px; color: #566070; width: 0; min-width: 100% }
img { width: 96px; margin-right: 2px; vertical-align: top }
svg { max-width: 100%; font-size: 11px; fill: #566070 }
.axis { stroke: #c5cbd4; fill: none }
.mark { fill: #2b6cb0 }
.curve { stroke: #2b6cb0; stroke-width: 2; fill: none }
)";

std::string base64(std::string_view bytes) {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    for (size_t start = 0; start < bytes.size(); start += 3) {
        const std::string_view group = bytes.substr(start, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < group.size(); ++i) bits |= static_cast<uint8_t>(group[i]) << (16 - 8 * i);
        for (size_t i = 0; i < 4; ++i) text += i <= group.size() ? digits[bits >> (18 - 6 * i) & 63] : '=';
    }
    return text;
}

std::vector<uint8_t> grey_levels(const std::vector<double>& values) {
    std::vector<double> ranked = values;
    const auto at_rank = [&](size_t rank) {
        std::nth_element(ranked.begin(), ranked.begin() + static_cast<ptrdiff_t>(rank), ranked.end());
        return ranked[rank];
    };
    const size_t clipped = values.size() / clipped_fraction_inverse;
    const double black = at_rank(clipped);
    const double white = at_rank(values.size() - 1 - clipped);
    std::vector<uint8_t> levels(values.size(), 128);
    if (white > black)
        for (size_t i = 0; i < values.size(); ++i)
            levels[i] = static_cast<uint8_t>(255 * std::clamp((values[i] - black) / (white - black), 0.0, 1.0));
    return levels;
}

}  // namespace

std::string escaped(std::string_view text) {
    std::string html;
    for (const char c : text) {
        if (std::string_view("<>&\"'").find(c) == std::string_view::npos)
            html += c;
        else
            html += fmt::format("&#{};", int{c});
    }
    return html;
}

std::string thumbnail(ImagesView<const float> image, std::string_view description) {
    const Shape full = image.shape;
    const int bin = std::min(divide_rounding_up(full.width, thumbnail_side), full.height);
    const Shape shape{full.width / bin, full.height / bin};
    std::vector<double> sums(shape.pixels());
    for (int y = 0; y < shape.height * bin; ++y) {
        const float* line = image.data + static_cast<size_t>(y) * full.width;
        for (int x = 0; x < shape.width * bin; ++x)
            if (std::isfinite(line[x])) sums[y / bin * shape.width + x / bin] += line[x];
    }
    return fmt::format(R"(<img alt="{0}" title="{0}" src="data:image/png;base64,{1}">)", escaped(description),
                       base64(io::encode_png(shape, grey_levels(sums))));
}

std::string figure(std::string_view content_html, std::string_view caption) {
    return fmt::format("<figure>{}<figcaption>{}</figcaption></figure>\n", content_html, escaped(caption));
}

std::string section(std::string_view title, std::string_view explanation, std::string_view figures_html) {
    return fmt::format("<h2>{}</h2>\n<p>{}</p>\n<div class=\"figures\">\n{}</div>\n", escaped(title),
                       escaped(explanation), figures_html);
}

std::string page(std::string_view title, std::string_view body_html) {
    return fmt::format(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width\">\n"
        "<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n{2}</html>\n",
        escaped(title), style, body_html);
}

}  // namespace corral::report
