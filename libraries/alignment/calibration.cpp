#include "alignment/calibration.h"

#include <algorithm>

#include "alignment/estimation.h"
#include "alignment/matcher.h"
#include "alignment/selected_images.h"

namespace corral::alignment {
namespace {

/// Gathers evidence from the first particles of the sample.
class Surveyor {
public:
    Surveyor(Crew& crew, const Gallery& gallery, const Particles& particles, const std::vector<size_t>& sample,
             PoseSpace poses)
        : crew_(crew), gallery_(gallery), particles_(particles), sample_(sample), poses_(poses) {}

    /// With references and poses that are arbitrary, so that only the powers mean anything.
    Evidence unaligned(size_t count) const {
        const SpectrumLayout layout{gallery_.band().box, rings() - 1};
        return survey(count, [&](Worker& worker, Arena& arena, size_t batch_size) -> Matcher::Job {
            BandTransform& transform = worker.transform(layout);
            auto* scratch = arena.take<std::byte>(batch_size * transform.scratch_bytes());
            const SpectraView spectra{arena.take<Complex>(batch_size * layout.size()), layout};
            auto* poses = arena.take<Candidate>(batch_size);
            return [=, this, &worker, &transform](const Batch& batch, ScoreTally /*unused*/) {
                std::vector<Candidate> arbitrary(batch.count);
                for (size_t i = 0; i < batch.count; ++i)
                    arbitrary[i].reference = (batch.first + i) * gallery_.size() / std::min(count, sample_.size());
                worker.upload(poses, arbitrary);
                transform.run(batch.images, scratch, spectra.data);
                return BatchMatches{arbitrary, {}, worker.download(batch.levels, batch.count), poses, spectra};
            };
        });
    }

    Evidence aligned(size_t count, const Weighting& weighting) const {
        const Matcher matcher(crew_, gallery_, weighting, poses_, 1, Effort::quick);
        return survey(count, std::bind_front(&Matcher::prepare, &matcher));
    }

private:
    int rings() const { return gallery_.band().rings(); }

    Evidence survey(size_t count, const std::function<Matcher::Job(Worker&, Arena&, size_t)>& prepare_matching) const {
        count = std::min(count, sample_.size());
        const SelectedImages images(particles_.images,
                                    {sample_.begin(), sample_.begin() + static_cast<std::ptrdiff_t>(count)});
        std::vector<Ctf> ctfs;
        if (!particles_.ctfs.empty())
            for (size_t i = 0; i < count; ++i) ctfs.push_back(particles_.ctfs[sample_[i]]);

        std::vector<RingSums> sums(count * rings());
        std::vector<std::optional<Candidate>> best(count);
        crew_.run({images, ctfs}, [&](Worker& worker, Arena& arena, size_t batch_size) -> Crew::Job {
            auto* on_device = arena.take<RingSums>(batch_size * rings());
            return [&, on_device, match = prepare_matching(worker, arena, batch_size)](const Batch& batch) {
                const BatchMatches found = match(batch, {});
                worker.run(CompareRings{batch.count * rings(), found.spectra, gallery_.spectra(worker),
                                        gallery_.band(worker, rings()), batch.ctfs, found.on_device, on_device});
                std::ranges::copy(worker.download(on_device, batch.count * rings()), &sums[batch.first * rings()]);
                for (size_t i = 0; i < batch.count; ++i)
                    if (found.levels[i].spread > 0) best[batch.first + i] = found.candidates[i];
            };
        });

        // Adding up in the sample's order makes the totals independent of batches and devices.
        Evidence evidence;
        evidence.rings.resize(rings());
        for (size_t i = 0; i < count; ++i) {
            if (!best[i]) continue;
            ++evidence.particles;
            evidence.signal += best[i]->signal;
            evidence.squared_shifts.push_back(best[i]->shift_x * best[i]->shift_x +
                                              best[i]->shift_y * best[i]->shift_y);
            for (int ring = 0; ring < rings(); ++ring) evidence.rings[ring] += sums[i * rings() + ring];
        }
        return evidence;
    }

    Crew& crew_;
    const Gallery& gallery_;
    const Particles& particles_;
    const std::vector<size_t>& sample_;
    PoseSpace poses_;
};

}  // namespace

Calibrated calibrate(Crew& crew, const Gallery& gallery, const Particles& particles, const std::vector<size_t>& sample,
                     PoseSpace poses, std::optional<CtfState> forced_ctf) {
    const size_t start_size = 48;
    const Band& band = gallery.band();
    const Surveyor surveyor(crew, gallery, particles, sample, poses);
    if (particles.ctfs.empty()) forced_ctf = CtfState::none;

    const Evidence powers = surveyor.unaligned(start_size);
    Evidence evidence;
    float contrast = 1;
    for (const CtfState ctf : forced_ctf ? std::vector{*forced_ctf} : std::vector{CtfState::none, CtfState::raw})
        for (const float sign : {1.F, -1.F}) {
            Evidence trial = surveyor.aligned(start_size, first_weighting(band, powers, ctf, sign));
            if (!evidence.rings.empty() && trial.signal <= evidence.signal) continue;
            evidence = std::move(trial);
            contrast = sign;
        }

    const auto fit = [&] {
        return fitted_weighting(
            band, evidence, forced_ctf ? *forced_ctf : likeliest_ctf_state(band, evidence, contrast), poses.max_shift);
    };
    for (const size_t size : {size_t(96), size_t(0), size_t(256)})
        if (size) evidence = surveyor.aligned(size, fit());
    return {fit(), contrast < 0};
}

}  // namespace corral::alignment
