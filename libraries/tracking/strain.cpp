#include "tracking/strain.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>
#include <limits>

#include "core/error.h"

namespace corral::tracking {
namespace {

double square(double value) { return value * value; }

/// A little past the 20th neighbour of a typical point. On a square grid that is 5 x 5 points without the corners.
double default_radius(std::span<const Point> points) {
    constexpr size_t neighbours = 20;
    constexpr size_t samples = 31;
    constexpr double golden_ratio = 0.6180339887;  // spreads the samples over the rows and columns of any grid
    std::vector<double> distances(points.size());
    std::vector<double> radii;
    for (size_t sample = 1; sample <= samples; ++sample) {
        const Point centre = points[static_cast<size_t>(std::fmod(sample * golden_ratio, 1) * points.size())];
        std::ranges::transform(points, distances.begin(),
                               [&](Point other) { return square(other.x - centre.x) + square(other.y - centre.y); });
        const auto last = distances.begin() + std::min(neighbours, points.size() - 1);
        std::ranges::nth_element(distances, last);
        radii.push_back(std::sqrt(*last));
    }
    std::ranges::sort(radii);
    return std::max(1.05 * radii[samples / 2], 1.0);
}

class PlaneFit {
public:
    void add(double x, double y, Point displacement) {
        count_ += 1;
        x_ += x;
        y_ += y;
        xx_ += x * x;
        xy_ += x * y;
        yy_ += y * y;
        u_.add(x, y, displacement.x);
        v_.add(x, y, displacement.y);
    }

    std::optional<Strain> strain() const {
        const double xx = xx_ - x_ * x_ / count_;
        const double xy = xy_ - x_ * y_ / count_;
        const double yy = yy_ - y_ * y_ / count_;
        const double determinant = xx * yy - xy * xy;
        if (!(determinant > 1e-4 * square(xx + yy))) return std::nullopt;
        const auto slopes = [&](const Component& component) {
            const double along_x = component.times_x - component.sum * x_ / count_;
            const double along_y = component.times_y - component.sum * y_ / count_;
            return Point{(along_x * yy - along_y * xy) / determinant, (along_y * xx - along_x * xy) / determinant};
        };
        const auto [ux, uy] = slopes(u_);
        const auto [vx, vy] = slopes(v_);
        return Strain{static_cast<float>(ux + (ux * ux + vx * vx) / 2),
                      static_cast<float>(vy + (uy * uy + vy * vy) / 2),
                      static_cast<float>((uy + vx + ux * uy + vx * vy) / 2)};
    }

private:
    struct Component {
        double sum = 0, times_x = 0, times_y = 0;

        void add(double x, double y, double value) {
            sum += value;
            times_x += x * value;
            times_y += y * value;
        }
    };

    double count_ = 0, x_ = 0, y_ = 0, xx_ = 0, xy_ = 0, yy_ = 0;
    Component u_, v_;
};

}  // namespace

StrainGauge::StrainGauge(std::span<const Point> origins, std::optional<double> radius_px) {
    if (origins.empty()) throw InputError("strain needs some points");
    radius_ = radius_px ? *radius_px : default_radius(origins);
    if (!(radius_ > 0)) throw InputError(fmt::format("the strain radius is {}; it must be above 0", radius_));
    for (const Point origin : origins) sorted_.push_back({origin, static_cast<uint32_t>(sorted_.size()), {}});
    const auto place = [this](const Site& site) {
        return std::pair(std::floor(site.origin.x / radius_), site.origin.y);
    };
    std::ranges::stable_sort(sorted_, {}, place);
    for (Site& site : sorted_)
        for (int side = -1; side <= 1; ++side) {
            const auto [band, y] = place(site);
            const auto first = std::ranges::lower_bound(sorted_, std::pair(band + side, y - radius_), {}, place);
            const auto last = std::ranges::upper_bound(sorted_, std::pair(band + side, y + radius_), {}, place);
            site.candidates[side + 1] = {static_cast<uint32_t>(first - sorted_.begin()),
                                         static_cast<uint32_t>(last - sorted_.begin())};
        }
}

std::vector<Strain> StrainGauge::measure(std::span<const Track> tracks) const {
    assert(tracks.size() == sorted_.size());
    constexpr float none = std::numeric_limits<float>::quiet_NaN();
    std::vector<Strain> strains(tracks.size(), {none, none, none});
    for (const Site& site : sorted_) {
        if (tracks[site.index].status != Status::ok) continue;
        PlaneFit fit;
        for (const Run run : site.candidates)
            for (const Site& other : std::span(sorted_).subspan(run.first, run.last - run.first)) {
                const double x = other.origin.x - site.origin.x;
                const double y = other.origin.y - site.origin.y;
                const Track& track = tracks[other.index];
                if (x * x + y * y <= radius_ * radius_ && track.status == Status::ok)
                    fit.add(x, y, {track.position.x - other.origin.x, track.position.y - other.origin.y});
            }
        if (const auto strain = fit.strain()) strains[site.index] = *strain;
    }
    return strains;
}

}  // namespace corral::tracking
