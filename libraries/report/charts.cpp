#include "report/charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/orientation.h"

namespace corral::report {
namespace {

constexpr double width = 350, height = 190;
constexpr double left = 48, right = width - 14, top = 10, bottom = height - 22;

/// A range of values laid along a range of the page.
class Axis {
public:
    Axis(double low, double high, double start, double end)
        : low_(low), high_(high - low > 1e-6 * std::abs(low) ? high : low + 1), start_(start), end_(end) {}

    double place(double value) const { return start_ + (end_ - start_) * (value - low_) / (high_ - low_); }

    /// A few round values.
    std::vector<double> ticks() const {
        const double least_step = (high_ - low_) / 6;
        const double decade = std::pow(10, std::floor(std::log10(least_step)));
        const double step = decade * (least_step <= 2 * decade ? 2 : least_step <= 5 * decade ? 5 : 10);
        std::vector<double> values;
        for (auto i = std::llround(std::ceil(low_ / step)); static_cast<double>(i) * step <= high_; ++i)
            values.push_back(static_cast<double>(i) * step);
        return values;
    }

private:
    double low_, high_, start_, end_;
};

std::string svg(std::string_view content) {
    return fmt::format(R"(<svg role="img" width="{0}" viewBox="0 0 {0} {1}">{2}</svg>)", width, height, content);
}

std::string on_axes(const Axis& x, const Axis& y, std::string_view marks) {
    std::string grid = fmt::format(R"(<path class="axis" d="M{} {}V{}H{}"/>)", left, top, bottom, right);
    for (const double tick : x.ticks())
        grid += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{:g}</text>)", x.place(tick), bottom + 15,
                            tick);
    for (const double tick : y.ticks())
        grid += fmt::format(R"(<text x="{0}" y="{1:.1f}" dy="4" text-anchor="end">{2:g}</text>)"
                            R"(<path class="axis" opacity=".5" d="M{3} {1:.1f}H{4}"/>)",
                            left - 5, y.place(tick), tick, left, right);
    return svg(grid.append(marks));
}

}  // namespace

std::string histogram(std::span<const float> values) {
    constexpr size_t bins = 40;
    if (values.empty()) return svg("");
    const auto [least, most] = std::ranges::minmax(values);
    const Axis x(least, most, left, right);
    const Axis binning(least, most, 0, bins);
    std::vector<double> counts(bins);
    for (const float value : values) ++counts[std::min(bins - 1, static_cast<size_t>(binning.place(value)))];

    const Axis y(0, std::ranges::max(counts), bottom, top);
    const double pitch = (right - left) / bins;
    std::string bars;
    for (size_t bin = 0; bin < bins; ++bin)
        bars += fmt::format("M{:.1f} {}V{:.1f}h{:.1f}V{}z", left + pitch * static_cast<double>(bin), bottom,
                            y.place(counts[bin]), pitch - 1, bottom);
    return on_axes(x, y, fmt::format(R"(<path class="mark" d="{}"/>)", bars));
}

std::string curve(std::span<const float> values, int first_x) {
    if (values.empty()) return svg("");
    const auto [least, most] = std::ranges::minmax(values);
    const Axis x(0, first_x + static_cast<double>(values.size()), left, right);
    const Axis y(std::min(least, 0.0F), std::max(most, 0.0F), bottom, top);
    std::string points;
    for (size_t i = 0; i < values.size(); ++i)
        points += fmt::format("{:.1f},{:.1f} ", x.place(first_x + static_cast<double>(i)), y.place(values[i]));
    return on_axes(x, y, fmt::format(R"(<polyline class="curve" points="{}"/>)", points));
}

std::string coverage_map(std::span<const Direction> directions, std::span<const size_t> counts) {
    constexpr double across = width / 2 - 10, up = across / 2;
    const auto most = static_cast<double>(std::ranges::max(counts));
    const double largest_radius = std::clamp(1.6 * up / std::sqrt(static_cast<double>(directions.size())), 1.5, 8.0);
    std::string marks =
        fmt::format(R"(<ellipse class="axis" cx="{}" cy="{}" rx="{}" ry="{}"/>)", width / 2, height / 2, across, up);
    for (size_t i = 0; i < directions.size(); ++i) {
        if (counts[i] == 0) continue;
        const auto [x, y, z] = axis_of(directions[i]);
        const double half_longitude = std::atan2(y, x) / 2;
        const double cos_latitude = std::hypot(x, y);
        const double scale = 1 / std::sqrt(1 + cos_latitude * std::cos(half_longitude));
        marks +=
            fmt::format(R"(<circle class="mark" cx="{:.1f}" cy="{:.1f}" r="{:.2f}"/>)",
                        width / 2 + across * scale * cos_latitude * std::sin(half_longitude),
                        height / 2 - up * scale * z, largest_radius * std::sqrt(static_cast<double>(counts[i]) / most));
    }
    return svg(marks);
}

}  // namespace corral::report
