#include "alignment/averages.h"

#include <algorithm>
#include <mutex>

#include "alignment/band.h"
#include "alignment/oversampler.h"
#include "alignment/poses.h"
#include "alignment/selected_images.h"
#include "backend/fft.h"
#include "backend/selection.h"
#include "core/parallel.h"

namespace corral::alignment {
namespace {

struct ClassTotals {
    double members = 0;
    double weight = 0;
    double background = 0;  ///< weighted
};

/// Goes through the particles once more, and has a step add each batch's members to their classes' sums.
class Summation {
public:
    using Add = std::function<void(const Batch&, size_t runs, MemberRuns)>;

    Summation(const Ranks& ranks, const Alignment& alignment, size_t references)
        : ranks_(ranks), alignment_(alignment), totals_(references) {}

    const Ranks& ranks() const { return ranks_; }

    const std::vector<ClassTotals>& totals() const { return totals_; }

    void run(Crew& crew, const Particles& particles, const std::function<Add(Worker&, Arena&, size_t)>& prepare) {
        const std::vector<size_t> all = positions_below(particles.images.size());
        const std::span<const size_t> own = ranks_.share_of<const size_t>(all);
        crew.run(SelectedParticles(particles, own).particles(),
                 [&](Worker& worker, Arena& arena, size_t count) -> Crew::Job {
                     auto* members = arena.take<Member>(count * alignment_.matches_per_particle);
                     auto* starts = arena.take<uint32_t>(count * alignment_.matches_per_particle + 1);
                     return [&, members, starts, add = prepare(worker, arena, count)](const Batch& batch) {
                         const std::vector<Member> sorted = members_of(own.subspan(batch.first, batch.count));
                         if (sorted.empty()) return;
                         const std::vector<uint32_t> runs = run_starts(sorted);
                         worker.upload(members, sorted);
                         worker.upload(starts, runs);
                         add(batch, runs.size() - 1, {members, starts, batch.levels});
                         count_in(sorted, worker.download(batch.levels, batch.count));
                     };
                 });
        ranks_.add({&totals_.front().members, totals_.size() * sizeof(ClassTotals) / sizeof(double)});
    }

private:
    std::vector<Member> members_of(std::span<const size_t> particles) const {
        std::vector<Member> members;
        for (uint32_t i = 0; i < particles.size(); ++i)
            for (const Match& match : alignment_.of(particles[i]))
                if (match.weight > 0) members.push_back({i, match.weight, candidate_of(match)});
        std::ranges::stable_sort(members, {}, [](const Member& member) { return member.pose.reference; });
        return members;
    }

    static std::vector<uint32_t> run_starts(const std::vector<Member>& members) {
        std::vector<uint32_t> starts{0};
        for (uint32_t i = 1; i < members.size(); ++i)
            if (members[i].pose.reference != members[i - 1].pose.reference || i - starts.back() == MemberRuns::longest)
                starts.push_back(i);
        starts.push_back(members.size());
        return starts;
    }

    void count_in(const std::vector<Member>& members, const std::vector<Levels>& levels) {
        const std::scoped_lock lock(mutex_);
        for (const Member& member : members) {
            ClassTotals& total = totals_[member.pose.reference];
            total.members += 1;
            total.weight += member.weight;
            total.background += double{member.weight} * levels[member.particle].background;
        }
    }

    const Ranks& ranks_;
    const Alignment& alignment_;
    std::vector<ClassTotals> totals_;
    std::mutex mutex_;
};

/// Sums of doubles on each device.
class DeviceSums {
public:
    DeviceSums(const Crew& crew, size_t size)
        : sums_(crew.on_each_device([&](const Worker& worker) {
              Buffer<double> sums(worker.queue(), size);
              sums.zero();
              return sums;
          })) {}

    double* on(const Worker& worker) const { return sums_[worker.device_index()].data(); }

    std::vector<double> total(const Ranks& ranks) const {
        std::vector<double> total = sums_.front().download();
        for (size_t i = 1; i < sums_.size(); ++i)
            std::ranges::transform(total, sums_[i].download(), total.begin(), std::plus{});
        ranks.add(total);
        return total;
    }

private:
    std::vector<Buffer<double>> sums_;
};

std::vector<float> plain_means(Crew& crew, const Particles& particles, Summation& summation) {
    const size_t pixels = particles.images.shape().pixels();
    const DeviceSums sums(crew, summation.totals().size() * pixels);
    summation.run(crew, {particles.images}, [&](Worker& worker, Arena& /*arena*/, size_t /*count*/) -> Summation::Add {
        return [&](const Batch& batch, size_t runs, MemberRuns members) {
            worker.run(AddImages{runs, members, batch.images, sums.on(worker)});
        };
    });
    const std::vector<double> total = sums.total(summation.ranks());
    std::vector<float> means(total.size());
    for (size_t i = 0; i < means.size(); ++i)
        if (const ClassTotals& own = summation.totals()[i / pixels]; own.weight > 0)
            means[i] = static_cast<float>((total[i] + own.background) / own.weight);
    return means;
}

/// Turns one class's Wiener sums into an image.
class WienerFilter {
public:
    WienerFilter(const Band& band, Shape shape)
        : band_(band), shape_(shape), fft_(*cpu_, {.size = {band.box, band.box}, .direction = FftDirection::inverse}) {}

    void apply(const double* sums, const ClassTotals& totals, float* image) {
        // The noise-to-signal ratio that is assumed for one particle. It matters only in small classes.
        const double damping = 0.1 * totals.weight / totals.members;
        const int box = band_.box;
        const int columns = box / 2 + 1;
        std::vector<std::complex<float>> spectrum(static_cast<size_t>(box) * columns);
        for (size_t i = 0; i < band_.kx.size(); ++i, sums += AddSpectra::sums_per_point) {
            const std::complex<float> value(std::complex(sums[0], sums[1]) / ((sums[2] + damping) * box * box));
            const auto kx = static_cast<int>(band_.kx[i]);
            const auto ky = static_cast<int>(band_.ky[i]);
            spectrum[(ky + box) % box * columns + kx] = value;
            if (kx == 0) spectrum[static_cast<size_t>(box - ky) * columns] = std::conj(value);
        }
        std::vector<float> periodic(static_cast<size_t>(box) * box);
        fft_.inverse(spectrum.data(), periodic.data(), 1);

        // The band lacks frequency 0: the level is the one that gives the corners the particles' background.
        double corners = 0;
        double corner_count = 0;
        for (int y = 0; y < shape_.height; ++y)
            for (int x = 0; x < shape_.width; ++x) {
                const int u = x - shape_.width / 2;
                const int v = y - shape_.height / 2;
                const float value = image[y * shape_.width + x] = periodic[(v + box) % box * box + (u + box) % box];
                if (!is_background(shape_, no_mask, x, y)) continue;
                corners += value;
                corner_count += 1;
            }
        const auto level = static_cast<float>(totals.background / totals.weight - corners / corner_count);
        for (size_t i = 0; i < shape_.pixels(); ++i) image[i] += level;
    }

private:
    const Band& band_;
    Shape shape_;
    std::unique_ptr<Backend> cpu_ = open_cpu(1);
    Fft<float> fft_;
};

std::vector<float> wiener_means(Crew& crew, const Particles& particles, CtfState ctf, Summation& summation) {
    const Shape shape = particles.images.shape();
    const Band band(box_of(shape), box_of(shape) / 2);
    const auto bands = crew.on_each_device([&](const Worker& worker) { return DeviceBand(worker.queue(), band); });
    const Oversampler oversampler(crew, shape, band.rings(), no_mask);
    const size_t per_class = band.kx.size() * AddSpectra::sums_per_point;
    const std::vector<ClassTotals>& totals = summation.totals();
    const DeviceSums sums(crew, totals.size() * per_class);
    summation.run(crew, particles, [&](Worker& worker, Arena& arena, size_t count) -> Summation::Add {
        const SpectraView spectra{arena.take<Complex>(count * oversampler.layout().size()), oversampler.layout()};
        return [&, spectra, oversample = oversampler.prepare(worker, arena, count)](const Batch& batch, size_t runs,
                                                                                    MemberRuns members) {
            oversample(batch, spectra.data);
            worker.run(AddSpectra{runs, members, spectra, batch.ctfs, ctf,
                                  bands[worker.device_index()].view(band.rings()), sums.on(worker)});
        };
    });

    const std::vector<double> total = sums.total(summation.ranks());
    std::vector<float> means(totals.size() * shape.pixels());
    parallel_ranges(totals.size(), 16, [&](size_t first, size_t last) {
        WienerFilter filter(band, shape);
        for (size_t i = first; i < last; ++i)
            if (totals[i].weight > 0) filter.apply(&total[i * per_class], totals[i], &means[i * shape.pixels()]);
    });
    return means;
}

}  // namespace

std::vector<float> class_averages(Crew& crew, const Ranks& ranks, const Particles& particles,
                                  const Alignment& alignment, size_t references) {
    Summation summation(ranks, alignment, references);
    const CtfState ctf = alignment.calibration.ctf;
    return ctf == CtfState::none ? plain_means(crew, particles, summation)
                                 : wiener_means(crew, particles, ctf, summation);
}

}  // namespace corral::alignment
