#include "tracking/plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <complex>
#include <vector>

#include "io/picture.h"

namespace corral::tracking {
namespace {

using Colour = std::array<uint8_t, 3>;
using Vector = std::complex<double>;

constexpr Colour white{255, 255, 255};
constexpr Colour red{255, 40, 40};

/// Blue through green to yellow, all brighter than the dimmed image.
Colour colour_of(double fraction) {
    const auto ramp = [&](double from, double to) {
        return static_cast<uint8_t>(255 * std::clamp((fraction - from) / (to - from), 0.0, 1.0));
    };
    return {ramp(0.5, 1), ramp(-0.4, 0.5), ramp(0.8, 0.2)};
}

class Canvas {
public:
    explicit Canvas(Shape shape) : shape_(shape), pixels_(3 * shape.pixels()) {}

    void fill(int left, int top, int width, int height, Colour colour) {
        for (int y = std::max(top, 0); y < std::min(top + height, shape_.height); ++y)
            for (int x = std::max(left, 0); x < std::min(left + width, shape_.width); ++x)
                std::ranges::copy(colour, &pixels_[3 * (static_cast<size_t>(y) * shape_.width + x)]);
    }

    void line(Vector from, Vector to, int width, Colour colour) {
        const int steps = static_cast<int>(std::abs(to - from)) + 1;
        for (int step = 0; step <= steps; ++step) {
            const Vector at = from + (to - from) * (static_cast<double>(step) / steps);
            fill(static_cast<int>(std::lround(at.real())) - width / 2,
                 static_cast<int>(std::lround(at.imag())) - width / 2, width, width, colour);
        }
    }

    /// Glyphs are 3 x 5 dots, an octal digit for each row, and 4 dots apart.
    void write(std::string_view text, int left, int top, int dot) {
        constexpr std::string_view characters = "0123456789.px ";
        constexpr std::array glyphs{075557, 026227, 071747, 071717, 055711, 074717, 074757,
                                    071111, 075757, 075717, 000002, 007574, 000525, 0};
        for (const char character : text) {
            const int glyph = glyphs.at(characters.find(character));
            for (int bit = 0; bit < 15; ++bit)
                if ((glyph >> (14 - bit) & 1) != 0) fill(left + bit % 3 * dot, top + bit / 3 * dot, dot, dot, white);
            left += 4 * dot;
        }
    }

    void save(io::OutputFile& output) const { io::write_png(output, shape_, pixels_); }

private:
    Shape shape_;
    std::vector<uint8_t> pixels_;
};

/// Between the 1st and the 99th percentile, so that a few hot pixels do not darken the rest.
template <typename T>
void draw_image(Canvas& canvas, const T* pixels, const Frame& frame) {
    constexpr float brightest = 140;
    std::vector<float> sample;
    for (size_t i = 0; i < frame.shape.pixels(); i += frame.shape.pixels() / 10007 + 1)
        if (std::isfinite(static_cast<float>(pixels[i]))) sample.push_back(pixels[i]);
    if (sample.empty()) return;
    std::ranges::sort(sample);
    const float low = sample[sample.size() / 100];
    const float gain = brightest / (sample[sample.size() * 99 / 100] - low);
    for (int y = 0; y < frame.shape.height; ++y)
        for (int x = 0; x < frame.shape.width; ++x) {
            const float value = (pixels[y * frame.row_step() + x * frame.column_step()] - low) * gain;
            const auto grey = static_cast<uint8_t>(value > 0 ? std::min(value, brightest) : 0);
            canvas.fill(x, y, 1, 1, {grey, grey, grey});
        }
}

void draw_scale(Canvas& canvas, Shape image, int dot, double longest) {
    const std::string label = fmt::format("{:.{}f} px", longest, longest < 1 ? 3 : 2);
    const int top = image.height + 2 * dot;
    const int left = 7 * dot;
    const int right = image.width - (4 * static_cast<int>(label.size()) + 3) * dot;
    canvas.fill(0, image.height, image.width, 9 * dot, {});
    canvas.write("0", 2 * dot, top, dot);
    for (int x = left; x < right; ++x)
        canvas.fill(x, top, 1, 5 * dot, colour_of(static_cast<double>(x - left) / (right - left)));
    canvas.write(label, right + 2 * dot, top, dot);
}

}  // namespace

void plot_displacements(io::OutputFile& output, const Frame& base, std::span<const Point> origins,
                        std::span<const Track> tracks) {
    const int dot = std::max(base.shape.width / 250, 2);
    Canvas canvas({base.shape.width, base.shape.height + 9 * dot});
    std::visit([&](const auto* pixels) { draw_image(canvas, pixels, base); }, base.pixels);

    const auto displacement = [&](size_t i) {
        return Vector(tracks[i].position.x - origins[i].x, tracks[i].position.y - origins[i].y);
    };
    double longest = 1e-3;
    for (size_t i = 0; i < tracks.size(); ++i)
        if (tracks[i].status == Status::ok) longest = std::max(longest, std::abs(displacement(i)));
    const auto [left, right] = std::ranges::minmax(origins, {}, &Point::x);
    const auto [top, bottom] = std::ranges::minmax(origins, {}, &Point::y);
    const double spacing = std::sqrt((right.x - left.x) * (bottom.y - top.y) / static_cast<double>(origins.size()));
    const double length = std::clamp(spacing > 0 ? 0.9 * spacing : 30, 2.0, 100.0);
    const int width = static_cast<int>(length / 25) + 1;

    for (size_t i = 0; i < tracks.size(); ++i) {
        const Vector tail(origins[i].x - 1, origins[i].y - 1);
        if (tracks[i].status != Status::ok) {
            for (const Vector arm : {Vector(1, 1), Vector(1, -1)})
                canvas.line(tail - arm * length / 6.0, tail + arm * length / 6.0, width, red);
            continue;
        }
        const Vector arrow = displacement(i) * (length / longest);
        const Colour colour = colour_of(std::abs(displacement(i)) / longest);
        canvas.line(tail, tail + arrow, width, colour);
        for (const double turn : {-0.5, 0.5})
            canvas.line(tail + arrow, tail + arrow - arrow * std::polar(0.3, turn), width, colour);
    }
    draw_scale(canvas, base.shape, dot, longest);
    canvas.save(output);
}

}  // namespace corral::tracking
