#pragma once

// cpcorr's search for one point. A backend brings the loops over pixels: `Sums` is its LaneSums (lane_sums.h), and
// `Scanner` turns a Scan into a Best.

#include <algorithm>

#include "backend/ncc.h"
#include "backend/tracking/job.h"

namespace corral::tracking {

/// Most points move no further between frames, and a row of such cells fills one vector.
constexpr int near_cells = 7;

struct Best {
    Pixel cell;             ///< ties go to the least x, then the least y
    float magnitude = 0;    ///< as weighted by the scan's preference
    float mean_square = 0;  ///< of the cells inside a whole window, unweighted
};

/// Weights for the squared correlations of a scan, which decide among the equal peaks of a regular pattern.
struct Preference {
    float pull = 0;      ///< a cell's weight is 1 / (1 + pull * its squared distance from the centre)
    float inverted = 1;  ///< and this times as much if its correlation is negative

    /// Strong, because a sharp peak that falls between cells looks lower than its equal that falls on one.
    HOST_DEVICE static Preference for_nearest() { return {0.04F, 0}; }
    /// Too mild to hide a good match, wherever it lies.
    HOST_DEVICE static Preference for_best(int half) { return {0.15F / static_cast<float>(half * half), 0.8F}; }
};

/// A search for the cell of largest magnitude, in whatever low precision is fastest. A cell is the offset of the
/// subset's centre from the window's.
struct Scan {
    /// Pixels are flat if their scatter is no more than this part of their sum of squares.
    static constexpr float flatness = 1e-5F;

    Patch subset;
    float subset_mean;
    float subset_deviation;
    Patch window;
    float level;    ///< to be subtracted from the window
    float spread;   ///< no value is further than this from the level
    float padding;  ///< what lies beyond the window
    int reach;      ///< 0: the cells where the subset is inside the window; else those up to this far outside these
    Preference preference{};

    HOST_DEVICE int last_cell() const { return window.half - subset.half + reach; }

    /// From a cell counted from the corner, and from ranks: squared correlations times the subset's scatter.
    HOST_DEVICE Best outcome(Pixel cell, float highest_rank, float total_rank, float subset_scatter) const {
        return {{cell.x - last_cell(), cell.y - last_cell()},
                std::min(std::sqrt(highest_rank / subset_scatter), 1.0F),
                total_rank / (subset_scatter * subset.count())};
    }
};

/// Sums of a subset times a patch of its size, and of that patch.
struct PairSums {
    float products = 0;
    Moments<float> patch;
};

/// Nine cells, row after row.
template <typename T>
using Neighbours = std::array<T, 9>;

struct Match {
    Point position;
    float score = 0;
    Status status = Status::ok;
};

struct Vertex {
    float x = 0;
    float y = 0;
    float amplitude = 0;
    float sharpness = 0;  ///< how far the magnitude falls in one pixel, in the direction where it falls least
};

/// The stationary point of the least-squares quadratic, or the middle cell if that is more than a pixel away.
HOST_DEVICE inline Vertex fit_vertex(const Neighbours<float>& values, int precision) {
    Neighbours<float> f;
    for (int i = 0; i < 9; ++i) f[i] = values[i] - values[4];
    const float left = f[0] + f[3] + f[6];
    const float middle = f[1] + f[7];
    const float right = f[2] + f[5] + f[8];
    const float top = f[0] + f[1] + f[2];
    const float bottom = f[6] + f[7] + f[8];
    const float gx = (right - left) / 6;
    const float gy = (bottom - top) / 6;
    const float hx = (right + left - 2 * middle) / 6;
    const float hy = (bottom + top - 2 * (f[3] + f[5])) / 6;
    const float twist = (f[8] + f[0] - f[2] - f[6]) / 4;
    const float divisor = twist * twist - 4 * hx * hy;
    float x = (2 * hy * gx - twist * gy) / divisor;
    float y = (2 * hx * gy - twist * gx) / divisor;
    if (!(std::fabs(x) <= 1 && std::fabs(y) <= 1)) return {0, 0, std::fabs(values[4])};

    const auto steps = static_cast<float>(precision);
    x = std::round(x * steps) / steps;
    y = std::round(y * steps) / steps;
    const float constant = values[4] + (left + middle + right) / 9 - 2 * (hx + hy) / 3;
    const float bend = values[4] > 0 ? -(hx + hy) : hx + hy;
    return {x, y, std::fabs(constant + gx * x + gy * y + twist * x * y + hx * x * x + hy * y * y),
            (bend - std::sqrt((hx - hy) * (hx - hy) + twist * twist)) / 2};
}

/// How far the subset can hang over the window's edge and still correlate better than `magnitude`. The padding is
/// constant, so it explains none of the scatter in the strip of the subset that lies on it.
template <typename Sums>
HOST_DEVICE int reach_of_rivals(const Scan& scan, float magnitude) {
    const Patch& subset = scan.subset;
    const float unexplained =
        (1 - magnitude * magnitude) * scan.subset_deviation * scan.subset_deviation * subset.count();
    int reach = 0;
    for (int side = 0; side < 4; ++side) {
        const int along = side < 2 ? 1 : subset.stride;
        const int inwards = (side < 2 ? subset.stride : 1) * (side % 2 == 0 ? 1 : -1);
        Moments<float> strip;
        for (int depth = 1; depth < subset.side(); ++depth) {
            const float* middle = subset.centre + (depth - 1 - subset.half) * inwards;
            const Moments<float> line = Sums::line_moments(middle, along, subset.half, scan.subset_mean);
            strip.sum += line.sum;
            strip.squares += line.squares;
            if (strip.scatter(static_cast<float>(depth * subset.side())) >= unexplained) break;
            reach = std::max(reach, depth);
        }
    }
    return reach;
}

struct Peak {
    Match match;
    Pixel cell{};
    float magnitude = 0;  ///< of its cell
    float sharpness = 0;
    bool certain = false;

    /// Whether noise, or the fit's error on a sharp peak, could explain all that the other has over this one.
    HOST_DEVICE bool is_as_good_as(const Peak& other) const {
        return match.status == Status::ok &&
               match.score > other.match.score - 0.01F - (1 - other.match.score + sharpness) / 4;
    }
};

/// Fits the best cell of a scan from exact values, which also settle what was a near tie in the scan's precision.
template <typename Sums>
HOST_DEVICE Peak fit_peak(const Scan& scan, const Best& best, const Moments<float>& subset, const Settings& settings) {
    const int half = scan.subset.half;
    Pixel cell = best.cell;
    Neighbours<float> values;
    float magnitude = best.magnitude;
    for (int moves = 0;; ++moves) {
        if (std::max(std::abs(cell.x), std::abs(cell.y)) == half)
            return {{{}, magnitude, magnitude < settings.min_score ? Status::low_correlation : Status::too_far}};
        const Patch under{scan.window.at(cell.x, cell.y), scan.window.stride, half};
        const Neighbours<PairSums> sums = Sums::neighbour_sums(scan.subset, scan.subset_mean, under, *under.centre);
        for (int i = 0; i < 9; ++i)
            values[i] = normalised_correlation(sums[i].products, sums[i].patch, subset, under.count(), 0.0F);
        int highest = 4;
        magnitude = std::fabs(values[4]);
        for (int i = 0; i < 9; ++i) {
            if (std::fabs(values[i]) <= magnitude) continue;
            highest = i;
            magnitude = std::fabs(values[i]);
        }
        if (highest == 4 || moves == half) break;
        cell = {cell.x + highest % 3 - 1, cell.y + highest / 3 - 1};
    }

    const Vertex vertex = fit_vertex(values, settings.precision);
    const Point offset{cell.x + static_cast<double>(vertex.x), cell.y + static_cast<double>(vertex.y)};
    const float score = std::min(vertex.amplitude, 1.0F);
    if (score < settings.min_score) return {{{}, score, Status::low_correlation}};
    if (std::max(std::fabs(offset.x), std::fabs(offset.y)) > half - 1) return {{{}, score, Status::too_far}};
    // Chance matches reach high scores only in small subsets, or where the pattern is smooth and the peak blunt.
    const bool certain = half > near_cells && 1 - score < std::min(0.1F, 2 * vertex.sharpness);
    return {{offset, score}, cell, magnitude, vertex.sharpness, certain};
}

/// The best match, relative to the window's centre.
template <typename Sums, typename Scanner>
HOST_DEVICE Match match_subset(Scanner& scanner, const Settings& settings, Patch subset, Patch window,
                               const BaseData& base) {
    const float count = subset.count();
    const Moments<float> rough = Sums::moments(subset, *subset.centre);
    if (!std::isfinite(rough.squares)) return {.position = {}, .status = Status::not_finite};
    if (base.status != Status::ok) return {.position = {}, .status = base.status};
    if (!(rough.scatter(count) > 0)) return {.position = {}, .status = Status::flat};

    const float mean = *subset.centre + rough.sum / count;
    const float lift = mean - *subset.centre;
    const Moments<float> moments{rough.sum - count * lift, rough.squares - lift * (2 * rough.sum - count * lift)};
    Scan scan{.subset = subset,
              .subset_mean = mean,
              .subset_deviation = std::sqrt(rough.scatter(count) / count),
              .window = window,
              .level = base.window_mean,
              .spread = std::max(base.window_greatest - base.window_mean, base.window_mean - base.window_least),
              .padding = base.window_mean,
              .reach = 0};

    // Up to three scans: near the start, if this only seeds the refinement; inside the window; and over its edges.
    bool near = settings.refinement == Refinement::affine;
    if (near) {
        scan.window.half = std::min(window.half, subset.half + near_cells);
        scan.preference = Preference::for_nearest();
    }
    for (Peak peak{{.position = {}, .status = Status::low_correlation}};;) {
        const Best best = scanner.scan(scan);
        if (scan.reach > 0)
            return best.magnitude > peak.magnitude ? Match{{}, best.magnitude, Status::too_far} : peak.match;
        const Peak nearest = peak;
        peak = fit_peak<Sums>(scan, best, moments, settings);
        if (nearest.is_as_good_as(peak) && !(nearest.cell == peak.cell)) return nearest.match;
        if (peak.certain) return peak.match;
        if (near) {
            near = false;
            scan.window.half = window.half;
            scan.preference = Preference::for_best(subset.half);
            continue;
        }

        // A peak that stands well clear of the other cells is no accident either, however noisy the images.
        if (peak.match.status != Status::ok || peak.magnitude > 0.25F + 3 * std::sqrt(best.mean_square))
            return peak.match;
        scan.reach = reach_of_rivals<Sums>(scan, peak.magnitude);
        if (scan.reach == 0) return peak.match;
        scan.padding = std::min(base.window_least, 0.0F);
        scan.spread = std::max(scan.spread, scan.level - scan.padding);
    }
}

HOST_DEVICE inline Point start_of(const Job& job, size_t index) {
    return {job.tracks[index].position.x + job.shift.x, job.tracks[index].position.y + job.shift.y};
}

/// Where a point has gone. The position means nothing unless the status is ok.
template <typename Sums, typename Scanner>
HOST_DEVICE Match find_peak(Scanner& scanner, const Job& job, size_t index) {
    if (job.tracks[index].status == Status::lost) return {.position = {}, .status = Status::lost};
    const int half = job.settings.half_size;
    const Pixel wanted = nearest_pixel(start_of(job, index));
    const Pixel start{std::min(std::max(wanted.x, half), job.frame.shape.width - 1 - half),
                      std::min(std::max(wanted.y, half), job.frame.shape.height - 1 - half)};
    const bool retrying = !(start == wanted);
    const BaseData& base = job.data[index];
    if (base.status == Status::edge || !job.frame.fits(start, half) || (retrying && !job.settings.retry_at_edges))
        return {.position = {}, .status = Status::edge};

    const Point origin = job.origins[index];
    const Pixel home = nearest_pixel(origin);
    Match match =
        match_subset<Sums>(scanner, job.settings, job.frame.patch(start, half), job.base.patch(home, 2 * half), base);
    match.position = {origin.x + (start.x - home.x) - match.position.x,
                      origin.y + (start.y - home.y) - match.position.y};
    if (retrying && (match.status != Status::ok || !job.frame.fits(nearest_pixel(match.position), half)))
        return {.position = {}, .status = Status::edge};
    return match;
}

/// A point's next state, if the match is the last word.
HOST_DEVICE inline Track conclude(const Job& job, size_t index, const Match& match) {
    return {match.status == Status::ok ? match.position : start_of(job, index), job.tracks[index].distortion,
            match.score, match.status};
}

}  // namespace corral::tracking
