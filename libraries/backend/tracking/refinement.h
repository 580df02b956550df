#pragma once

// Inverse-compositional Gauss-Newton for one point, on the zero-normalised sum of squared differences. `Sums` is a
// backend's LaneSums (lane_sums.h).

#include <numbers>

#include "backend/tracking/peak.h"

namespace corral::tracking {

/// Takes an offset from the centre of the base subset to an offset from some pixel of the frame.
struct Warp {
    Distortion distortion;
    float x = 0;
    float y = 0;
};

struct Range {
    float least = 0;
    float greatest = 0;
};

/// Sums over the base subset: of itself, and of its steepest-descent images alone, times it and times each other.
struct DescentSums {
    Moments<float> subset;
    Parameters sums{};
    Parameters products{};
    std::array<Parameters, 6> hessian{};
};

/// Sums of the warped frame: alone, times the base subset, and times the steepest-descent images.
struct WarpedSums {
    PairSums pair;
    Parameters descent{};
};

/// Gauss-Jordan in place. False if the pattern leaves some motion undetermined, as stripes do.
HOST_DEVICE inline bool invert_hessian(std::array<Parameters, 6>& matrix) {
    const float least_pivot = 1e-6F * (matrix[0][0] + matrix[3][3]);
    for (int k = 0; k < 6; ++k) {
        if (!(matrix[k][k] > least_pivot)) return false;
        const float inverse = 1 / matrix[k][k];
        matrix[k][k] = 1;
        for (float& value : matrix[k]) value *= inverse;
        for (int i = 0; i < 6; ++i) {
            if (i == k) continue;
            const float factor = matrix[i][k];
            matrix[i][k] = 0;
            for (int j = 0; j < 6; ++j) matrix[i][j] -= factor * matrix[k][j];
        }
    }
    return true;
}

/// A score that unrelated parts of a pattern rarely reach, even with the choice of every shift and distortion: six
/// standard errors of Fisher's z. The smoother the subset, the fewer of its pixels count as independent.
HOST_DEVICE inline float chance_score(const DescentSums& sums, float count) {
    const float roughness = std::sqrt(sums.hessian[0][0]) * std::sqrt(sums.hessian[3][3]) / sums.subset.scatter(count);
    const float independent_pixels = count * roughness / std::numbers::pi_v<float>;
    return std::min(std::tanh(6 / std::sqrt(independent_pixels)), 0.95F);
}

template <typename Sums>
HOST_DEVICE BaseData describe_base(const Job& job, size_t index) {
    const int half = job.settings.half_size;
    const Pixel home = nearest_pixel(job.origins[index]);
    if (!job.base.fits(home, 2 * half)) return {.status = Status::edge};
    const Patch window = job.base.patch(home, 2 * half);
    const Moments<float> whole = Sums::moments(window, *window.centre);
    if (!std::isfinite(whole.squares)) return {.status = Status::not_finite};
    if (whole.squares == 0) return {.status = Status::flat};
    const Range range = Sums::range(window);
    BaseData data{Status::ok, *window.centre + whole.sum / window.count(), range.least, range.greatest};
    if (job.settings.refinement == Refinement::peak) return data;

    const Patch subset = job.base.patch(home, half);
    const float count = subset.count();
    data.subset_mean = *subset.centre + Sums::moments(subset, *subset.centre).sum / count;
    const DescentSums sums = Sums::descent_sums(subset, data.subset_mean);
    data.subset_sum = sums.subset.sum;
    data.subset_squares = sums.subset.squares;
    data.least_score = std::max(job.settings.min_score, job.settings.rule_out_chance ? chance_score(sums, count) : 0);
    data.descent_sums = sums.sums;
    for (int i = 0; i < 6; ++i) data.descent_covariances[i] = sums.products[i] - sums.sums[i] * sums.subset.sum / count;
    // Whatever a change of brightness or contrast could explain says nothing about motion.
    const float scatter = sums.subset.scatter(count);
    for (int i = 0; i < 6; ++i)
        for (int j = 0; j < 6; ++j)
            data.inverse_hessian[i][j] = sums.hessian[i][j] - sums.sums[i] * (sums.sums[j] / count) -
                                         data.descent_covariances[i] * (data.descent_covariances[j] / scatter);
    if (!invert_hessian(data.inverse_hessian)) data.status = Status::flat;
    return data;
}

/// The warp after the inverse of a step.
HOST_DEVICE inline Warp undo_step(const Warp& warp, const Parameters& step, int half) {
    const float unit = 1.0F / static_cast<float>(half);
    const float a = 1 + step[1] * unit;
    const float b = step[2] * unit;
    const float c = step[4] * unit;
    const float d = 1 + step[5] * unit;
    const float scale = 1 / (a * d - b * c);
    const auto [ux, uy, vx, vy] = warp.distortion;
    const float xx = ((1 + ux) * d - uy * c) * scale;
    const float xy = (uy * a - (1 + ux) * b) * scale;
    const float yx = (vx * d - (1 + vy) * c) * scale;
    const float yy = ((1 + vy) * a - vx * b) * scale;
    return {{xx - 1, xy, yx, yy - 1}, warp.x - xx * step[0] - xy * step[3], warp.y - yx * step[0] - yy * step[3]};
}

/// Whether the warped subset lies on the frame, whose outer pixels reach half a pixel past their centres.
HOST_DEVICE inline bool stays_in_frame(const Warp& warp, Pixel anchor, int half, Shape frame) {
    const auto [ux, uy, vx, vy] = warp.distortion;
    const auto within = [half](float centre, float stretch, int size) {
        const float extent = stretch * static_cast<float>(half);
        return centre - extent >= -0.5F && centre + extent <= static_cast<float>(size) - 0.5F;
    };
    return within(static_cast<float>(anchor.x) + warp.x, std::fabs(1 + ux) + std::fabs(uy), frame.width) &&
           within(static_cast<float>(anchor.y) + warp.y, std::fabs(vx) + std::fabs(1 + vy), frame.height);
}

/// Iterates from a position, and from the distortion that the point had in the last frame.
template <typename Sums>
HOST_DEVICE Track converge(const Job& job, size_t index, Point from) {
    constexpr int most_steps = 40;
    constexpr float tolerance_px = 0.01F;  // of the last step; the next would be about a tenth of it
    const BaseData& base = job.data[index];
    const int half = job.settings.half_size;
    const Point origin = job.origins[index];
    const Pixel home = nearest_pixel(origin);
    const Patch subset = job.base.patch(home, half);
    const float count = subset.count();
    const Moments<float> moments{base.subset_sum, base.subset_squares};
    const Pixel anchor = nearest_pixel(from);
    // The subset is centred on a pixel, so the point itself is one more offset for the warp to move.
    const auto moved_origin = [&](const Distortion& by) {
        const double x = origin.x - (home.x + 1);
        const double y = origin.y - (home.y + 1);
        return Point{anchor.x + 1 + x + by.ux * x + by.uy * y, anchor.y + 1 + y + by.vx * x + by.vy * y};
    };
    const Point unshifted = moved_origin(job.tracks[index].distortion);
    Warp warp{job.tracks[index].distortion, static_cast<float>(from.x - unshifted.x),
              static_cast<float>(from.y - unshifted.y)};

    float score = 0;
    const auto failure = [&](Status status) { return conclude(job, index, {{}, score, status}); };
    if (!job.frame.fits(anchor, 0)) return failure(Status::edge);
    for (int iteration = 0; iteration < most_steps; ++iteration) {
        if (!stays_in_frame(warp, anchor, half, job.frame.shape)) return failure(Status::edge);
        const Patch around = job.frame.patch(anchor, half);
        const WarpedSums sums = Sums::warped_sums(subset, base.subset_mean, around, *around.centre, warp);
        if (!std::isfinite(sums.pair.patch.squares)) return failure(Status::not_finite);
        score = std::fabs(normalised_correlation(sums.pair.products, sums.pair.patch, moments, count, 0.0F));
        if (score < job.settings.min_score / 2) break;

        const float mean = sums.pair.patch.sum / count;
        const float inverse_gain = moments.scatter(count) / (sums.pair.products - mean * moments.sum);
        Parameters step{};
        for (int j = 0; j < 6; ++j) {
            const float slope =
                (sums.descent[j] - mean * base.descent_sums[j]) * inverse_gain - base.descent_covariances[j];
            for (int i = 0; i < 6; ++i) step[i] += base.inverse_hessian[i][j] * slope;
        }
        warp = undo_step(warp, step, half);
        const auto [ux, uy, vx, vy] = warp.distortion;
        const float area = (1 + ux) * (1 + vy) - uy * vx;
        if (!(area > 0.2F && area < 5 && std::max(std::fabs(warp.x), std::fabs(warp.y)) < static_cast<float>(half)))
            break;

        const float mean_square_move =
            step[0] * step[0] + step[3] * step[3] +
            (step[1] * step[1] + step[2] * step[2] + step[4] * step[4] + step[5] * step[5]) / 3;
        if (mean_square_move > tolerance_px * tolerance_px) continue;
        if (score < base.least_score) break;
        const Point moved = moved_origin(warp.distortion);
        return {{moved.x + warp.x, moved.y + warp.y}, warp.distortion, score, Status::ok};
    }
    return failure(score < base.least_score ? Status::low_correlation : Status::not_converged);
}

/// A point's next state. The peak search knows no rotation or strain, and loses a subset that has much of either; so
/// where it finds no convincing match, the iteration also starts from where the point was.
template <typename Sums>
HOST_DEVICE Track refine(const Job& job, size_t index, const Match& match) {
    constexpr float convincing = 0.9F;
    Track best = conclude(job, index, match);
    if (match.status != Status::ok && match.status != Status::low_correlation && match.status != Status::too_far)
        return best;
    for (bool from_peak = match.status == Status::ok;; from_peak = false) {
        const Track found = converge<Sums>(job, index, from_peak ? match.position : start_of(job, index));
        const bool convinced = found.status == Status::ok && found.score >= convincing;
        if (from_peak || convinced) best = found;
        if (!from_peak || convinced) return best;
    }
}

}  // namespace corral::tracking
