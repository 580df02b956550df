#include "alignment/matcher.h"

#include <algorithm>
#include <optional>

#include "alignment/ranking.h"

namespace corral::alignment {

struct Matcher::Buffers {
    std::byte* transform_scratch;
    SpectraView spectra;
    WhitenedParticles whitened;
    float* inverse_power;
    std::byte* features;
    uint32_t* keys;
    uint32_t* ranks;
    Pick* picks;
    float* search_scores;
    Candidate* candidates;
};

Matcher::Matcher(const Crew& crew, const Gallery& gallery, const Weighting& weighting, PoseSpace poses, int keep,
                 const Effort& effort, Consensus consensus, int spectrum_rings)
    : gallery_(gallery),
      consensus_(std::move(consensus)),
      ctf_(weighting.ctf),
      prior_(weighting.prior),
      poses_(poses),
      keep_(keep) {
    const Band& band = gallery.band();
    // A reference and its mirror image may both be among the finalists, and count once.
    const int hands = poses.mirror ? 2 : 1;
    schedule_ =
        make_schedule(weighting, hands * gallery.size(), poses.mirrors_apart ? keep : hands * (keep - 1) + 1, effort);
    layout_ = {band.box, std::max(spectrum_rings, schedule_.rings()) - 1};
    const SearchDesign design =
        design_search(gallery.harmonics(), band, weighting, schedule_.search_rings, poses, effort);

    std::vector<float> whitening;
    std::vector<float> gain;
    for (int ring = 0; ring < band.rings(); ++ring) {
        whitening.push_back(1 / std::sqrt(weighting.noise_power[ring]));
        gain.insert(gain.end(), band.points_in(ring), weighting.gain(ring));
    }
    devices_ = crew.on_each_device([&](const Worker& worker) {
        Backend& queue = worker.queue();
        return OnDevice{worker.kernels().prepare_search(design.model, gallery.size()),
                        {queue, whitening},
                        {queue, gain},
                        {queue, design.ring_energy}};
    });
}

Matcher::Job Matcher::prepare(Worker& worker, Arena& arena, size_t count) const {
    const Search& search = *devices_[worker.device_index()].search;
    const BandView band = gallery_.band(worker, schedule_.rings());
    const size_t pairs = count * search.tables().templates;
    const size_t picks = count * schedule_.refinements.front().candidates;
    const Buffers buffers{.transform_scratch = arena.take<std::byte>(count * worker.transform(layout_).scratch_bytes()),
                          .spectra = {arena.take<Complex>(count * layout_.size()), layout_},
                          .whitened = {arena.take<Complex>(count * band.points), arena.take<float>(count * band.points),
                                       arena.take<float>(count * band.rings), arena.take<float>(count * band.rings)},
                          .inverse_power = arena.take<float>(count),
                          .features = arena.take<std::byte>(count * search.feature_bytes()),
                          .keys = arena.take<uint32_t>(pairs),
                          .ranks = arena.take<uint32_t>(pairs),
                          .picks = arena.take<Pick>(picks),
                          .search_scores = arena.take<float>(count),
                          .candidates = arena.take<Candidate>(picks)};
    return [this, buffers, &worker](const Batch& batch, ScoreTally tally) {
        shortlist(worker, batch, buffers, tally);
        worker.book(Activity::search);
        BatchMatches found{.candidates = refine(worker, batch.count, buffers),
                           .search_scores = worker.download(buffers.search_scores, batch.count),
                           .levels = worker.download(batch.levels, batch.count),
                           .on_device = buffers.candidates,
                           .spectra = buffers.spectra};
        worker.upload(buffers.candidates, found.candidates);
        return found;
    };
}

void Matcher::shortlist(Worker& worker, const Batch& batch, const Buffers& buffers, ScoreTally tally) const {
    const OnDevice& device = devices_[worker.device_index()];
    const BandView band = gallery_.band(worker, schedule_.rings());
    const int length = schedule_.refinements.front().candidates;
    worker.transform(layout_).run(cleaned(worker, batch, Subject::particles).images, buffers.transform_scratch,
                                  buffers.spectra.data);
    worker.run(Whiten{batch.count * band.rings, buffers.spectra, band, device.whitening.data(), batch.ctfs, ctf_,
                      buffers.whitened});
    worker.run(InvertPower{batch.count, buffers.whitened.ring_power, band.rings, schedule_.search_rings,
                           buffers.inverse_power});

    const SearchBatch searched{batch.count,           buffers.whitened.values, band.points,
                               buffers.inverse_power, buffers.features,        buffers.keys};
    device.search->score(worker.queue(), searched);
    worker.run(Shortlist{.jobs = batch.count,
                         .batch = searched,
                         .tables = device.search->tables(),
                         .ring_ctf_squared = buffers.whitened.ring_ctf_squared,
                         .stride = band.rings,
                         .rings = schedule_.search_rings,
                         .ring_energy = device.ring_energy.data(),
                         .tally = tally,
                         .length = length,
                         .ranks = buffers.ranks,
                         .picks = buffers.picks,
                         .best_scores = buffers.search_scores});
    device.search->find_angles(worker.queue(), searched, buffers.picks, length, buffers.candidates);
}

std::vector<Candidate> Matcher::refine(const Worker& worker, size_t count, const Buffers& buffers) const {
    std::optional<Ranking> ranking;
    for (const Schedule::Refinement& stage : schedule_.refinements) {
        if (ranking) worker.upload(buffers.candidates, ranking->leaders(stage.candidates));
        worker.run(Refine{.jobs = count * stage.candidates,
                          .band = gallery_.band(worker, schedule_.rings()),
                          .gain = devices_[worker.device_index()].gain.data(),
                          .particles = buffers.whitened,
                          .references = gallery_.spectra(worker),
                          .points = gallery_.band().ring_start[stage.rings],
                          .steps = stage.steps,
                          .prior = prior_,
                          .max_shift = poses_.max_shift,
                          .candidates = buffers.candidates,
                          .per_particle = stage.candidates});
        std::vector<Candidate> refined = worker.download(buffers.candidates, count * stage.candidates);
        if (ranking)
            ranking->update(refined);
        else
            ranking.emplace(std::move(refined), count);
    }
    for (size_t particle = 0; particle < count; ++particle) consensus_.promote(ranking->of(particle));
    return ranking->leaders(keep_, poses_.mirrors_apart ? 0 : gallery_.size());
}

}  // namespace corral::alignment
