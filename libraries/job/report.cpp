#include "job/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/image_operations.h"
#include "backend/selection.h"
#include "core/orientation.h"
#include "report/charts.h"
#include "report/html.h"

namespace corral::job {
namespace {

using namespace report;

constexpr size_t most_classes_shown = 50;
constexpr size_t most_particles_shown = 10;

std::vector<float> image_of(const ImageSource& images, size_t index) {
    std::vector<float> pixels(images.shape().pixels());
    images.read(index, {pixels.data(), images.shape()});
    return pixels;
}

class Report {
public:
    Report(const Inputs& inputs, const Alignment& alignment)
        : inputs_(inputs), alignment_(alignment), shape_(inputs.particles.shape()), counts_(inputs.references.size()) {
        for (size_t particle = 0; particle < inputs.particles.size(); ++particle) {
            if (!alignment.is_usable(particle)) continue;
            usable_.push_back(particle);
            ++counts_[best(particle).reference];
        }
    }

    std::string summary(const RunNotes& notes) const {
        const auto row = [](std::string_view subject, std::string_view fact) {
            return fmt::format("<tr><th>{}<td>{}\n", escaped(subject), escaped(fact));
        };
        std::string html = "<table>\n";
        html += row("Particles", fmt::format("{} of {} pixels, from {}", inputs_.particles.size(), to_string(shape_),
                                             inputs_.particles.table().file()));
        html += row("References", fmt::format("{}, from {}; {} are some particle's best match", counts_.size(),
                                              inputs_.references.table().file(), references_in_use()));
        for (const auto& [subject, fact] : notes.facts) html += row(subject, fact);
        html += "</table>\n";
        for (const std::string& warning : notes.warnings)
            html += fmt::format("<p class=\"warning\">Warning: {}</p>\n", escaped(warning));
        return html;
    }

    std::string statistics() const {
        std::string figures;
        if (inputs_.has_directions())
            figures += figure(coverage(),
                              "Angular coverage: rot runs across, and tilt 0 is at the top. The area of a dot is its "
                              "number of particles.");
        figures +=
            histogram_of([](const Match& match) { return match.correlation; }, "Particles by correlation (maxCC)");
        figures += histogram_of([](const Match& match) { return match.log_likelihood; }, "Particles by logLikelihood");
        figures += histogram_of([](const Match& match) { return std::hypot(match.pose.shift_x, match.pose.shift_y); },
                                "Particles by length of shift, in pixels");
        if (const Calibration& found = alignment_.calibration; !found.transfer.empty()) {
            figures += ring_curve(found.transfer, "Calibrated transfer from reference to particle");
            figures += ring_curve(found.noise_power, "Calibrated noise power");
        }
        return section("Statistics", "Each particle counts once, with its best match.", figures);
    }

    std::string classes() const {
        std::vector<size_t> order(counts_.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater<>(), [&](size_t i) { return counts_[i]; });
        order.resize(std::min(references_in_use(), most_classes_shown));
        std::string figures;
        for (const size_t i : order) {
            const float* average = &alignment_.averages.at(i * shape_.pixels());
            figures += figure(thumbnail({image_of(inputs_.references, i).data(), shape_}, inputs_.references.name(i)) +
                                  thumbnail({average, shape_}, "average"),
                              fmt::format("ref {}: {} particle{}", inputs_.reference_numbers[i], counts_[i],
                                          counts_[i] == 1 ? "" : "s"));
        }
        return section(
            "References and averages",
            fmt::format("The {} references with the most particles, each to the left of its average.", order.size()),
            figures);
    }

    std::string samples() const {
        std::vector<size_t> order = usable_;
        std::ranges::sort(order, std::greater<>(), [&](size_t particle) { return best(particle).log_likelihood; });
        const size_t shown = std::min(order.size(), most_particles_shown);
        const auto cpu = open_cpu(1);
        std::string figures;
        for (size_t i = 0; i < shown; ++i)
            figures += sample(*cpu, order[i * (order.size() - 1) / std::max<size_t>(1, shown - 1)]);
        return section("Sample particles",
                       "From the best score to the worst, each to the left of its reference in the pose found.",
                       figures);
    }

private:
    const Match& best(size_t particle) const { return alignment_.of(particle).front(); }

    size_t references_in_use() const { return counts_.size() - std::ranges::count(counts_, size_t{0}); }

    std::string histogram_of(float (*value)(const Match&), std::string_view caption) const {
        std::vector<float> values;
        for (const size_t particle : usable_) values.push_back(value(best(particle)));
        return figure(histogram(values), caption);
    }

    /// Ring 0 is the mean, which alignment ignores.
    static std::string ring_curve(std::span<const float> rings, const std::string& caption) {
        return figure(curve(rings.subspan(rings.empty() ? 0 : 1), 1), caption + ", by cycles per box");
    }

    /// A flipped match is a view from the opposite side.
    std::string coverage() const {
        std::vector<Direction> directions;
        for (const Direction direction : inputs_.directions)
            directions.insert(directions.end(), {direction, without_flip({direction, {.flip = true}}).direction});
        std::vector<size_t> counts(directions.size());
        for (const size_t particle : usable_)
            ++counts[2 * best(particle).reference + (best(particle).pose.flip ? 1 : 0)];
        return coverage_map(directions, counts);
    }

    std::string sample(Backend& cpu, size_t particle) const {
        const Match& match = best(particle);
        const Transform to_particle = aligning_transform(match.pose).inverse();
        std::vector<float> posed(shape_.pixels());
        apply_transform(cpu, {image_of(inputs_.references, match.reference).data(), shape_}, &to_particle, Edges::zero,
                        {posed.data(), shape_});
        return figure(
            thumbnail({image_of(inputs_.particles, particle).data(), shape_}, inputs_.particles.name(particle)) +
                thumbnail({posed.data(), shape_}, inputs_.references.name(match.reference)),
            fmt::format("row {}: ref {}, CC {:.2f}", inputs_.particles.row(particle) + 1,
                        inputs_.reference_numbers[match.reference], match.correlation));
    }

    const Inputs& inputs_;
    const Alignment& alignment_;
    Shape shape_;
    std::vector<size_t> usable_;
    std::vector<size_t> counts_;
};

}  // namespace

std::string report_page(const Inputs& inputs, const Alignment& alignment, const RunNotes& notes) {
    const Report report(inputs, alignment);
    return page("Alignment report", report.summary(notes) + report.samples() + report.statistics() + report.classes());
}

}  // namespace corral::job
