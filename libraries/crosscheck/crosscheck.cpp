#include "crosscheck/crosscheck.h"

#include <algorithm>
#include <cmath>

#include "crosscheck/trials.h"

namespace corral::crosscheck {
namespace {

double largest_error(const Values& found, const Values& expected, size_t group) {
    if (found.size() != expected.size() || found.empty()) return INFINITY;
    double largest = 0;
    for (size_t first = 0; first < found.size(); first += group) {
        double scale = 1;
        double error = 0;
        for (size_t i = first; i < std::min(first + group, found.size()); ++i) {
            if (!std::isfinite(found[i] - expected[i])) return INFINITY;
            scale = std::max(scale, std::abs(expected[i]));
            error = std::max(error, std::abs(found[i] - expected[i]));
        }
        largest = std::max(largest, error / scale);
    }
    return largest;
}

Finding worst_of(const Operation& operation, Backend& backend, const std::function<Values(const Trial&)>& expected) {
    Finding worst;
    for (const Trial& trial : operation.trials())
        if (const double error = largest_error(trial.run(backend), expected(trial), trial.group); error >= worst.error)
            worst = {error, trial.input};
    return worst;
}

}  // namespace

const std::vector<Operation>& operations() {
    // A few roundings of one value, and those of the passes of a transform.
    constexpr double arithmetic = 5e-7;
    constexpr double single_transform = 1e-5;
    constexpr double double_transform = 1e-13;
    // Coordinates in the hundreds are rounded to 3e-5 px, and the images change by up to their whole range in a pixel.
    constexpr double interpolation = 1e-4;
    // The rounding of a transform, times the square of the offset in the images: 30 standard deviations.
    constexpr double correlation = 2e-3;
    static const std::vector<Operation> all{
        {"apply_transform", interpolation, apply_transform_trials},
        {"cart2polar", interpolation, cart2polar_trials},
        {"pad_and_mask", arithmetic, padding_trials},
        {"transform_and_mask", interpolation, transform_and_mask_trials},
        {"transform_to_rings", interpolation, transform_to_rings_trials},
        {"magnitude", arithmetic, magnitude_trials},
        {"circular_convolution", single_transform, convolution_trials},
        {"side_information", single_transform, side_information_trials},
        {"shift_correlation", correlation, shift_search_trials},
        {"rotation_correlation", correlation, turn_search_trials},
        {"correlation_two", correlation, both_searches_trials},
        {"fft_1d_float", single_transform, fft_trials<float, 1>},
        {"fft_2d_float", single_transform, fft_trials<float, 2>},
        {"fft_3d_float", single_transform, fft_trials<float, 3>},
        {"fft_1d_double", double_transform, fft_trials<double, 1>},
        {"fft_2d_double", double_transform, fft_trials<double, 2>},
        {"fft_3d_double", double_transform, fft_trials<double, 3>},
    };
    return all;
}

Finding against_exact(const Operation& operation, Backend& backend) {
    return worst_of(operation, backend, [](const Trial& trial) { return trial.exact(); });
}

Finding against_each_other(const Operation& operation, Backend& one, Backend& other) {
    return worst_of(operation, one, [&](const Trial& trial) { return trial.run(other); });
}

}  // namespace corral::crosscheck
