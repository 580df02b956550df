#pragma once

#include "backend/alignment/image_steps.h"

namespace corral::alignment {

/// A particle's part in the average of the class `pose.reference`.
struct Member {
    uint32_t particle;  ///< within the batch
    float weight;
    Candidate pose;
};

/// A batch's members, class after class. Each run belongs to one class; a class may have several.
struct MemberRuns {
    static constexpr int longest = 16;

    const Member* members;
    const uint32_t* starts;  ///< one more than there are runs
    const Levels* levels;    ///< for each particle
};

/// Adds aligned particles, less their backgrounds, to their classes' sums. One job per run.
struct AddImages {
    static constexpr int team_size = 256;
    size_t jobs;
    MemberRuns runs;
    ImagesView<const float> particles;
    double* sums;  ///< an image for each class; queues of a device share them

    template <typename Team>
    HOST_DEVICE void operator()(size_t job, const Team& team) const {
        const Shape shape = particles.shape;
        const Member* begin = runs.members + runs.starts[job];
        const Member* end = runs.members + runs.starts[job + 1];
        double* sum = sums + begin->pose.reference * shape.pixels();
        team.each_pixel(shape, [&](int x, int y) {
            float total = 0;
            for (const Member* m = begin; m != end; ++m)
                total += m->weight * runs.levels[m->particle].spread *
                         AlignedParticle(particles.image(m->particle), shape, m->pose).at(x, y);
            team.shared_add(sum[y * shape.width + x], double{total});
        });
    }
};

/// The sums of a Wiener filter, for weights w, CTFs c and aligned spectra g: the two parts of w c g, and w c^2.
/// One job per run.
struct AddSpectra {
    static constexpr size_t sums_per_point = 3;
    static constexpr int team_size = 256;
    size_t jobs;
    MemberRuns runs;
    SpectraView particles;  ///< oversampled
    const CtfTerms* ctfs;
    CtfState state;
    BandView band;
    double* sums;  ///< [class][point][sum]; queues of a device share them

    template <typename Team>
    HOST_DEVICE void operator()(size_t job, const Team& team) const {
        const Member* begin = runs.members + runs.starts[job];
        const Member* end = runs.members + runs.starts[job + 1];
        double* sum = sums + sums_per_point * begin->pose.reference * band.points;
        for (int i = team.lane(); i < band.points; i += Team::size) {
            Complex total{};
            float ctf_squared = 0;
            for (const Member* m = begin; m != end; ++m) {
                const Turn turn = to_reference(m->pose).inverse();
                const float kx = turn.x(band.kx[i], band.ky[i]);
                const float ky = turn.y(band.kx[i], band.ky[i]);
                const Complex g = turned_point(turn, band.kx[i], band.ky[i])
                                      .sample(particles.of(m->particle), particles.layout)
                                      .value;
                const float c = applied_ctf(state, ctfs[m->particle].at(kx, ky));
                total = total + (m->weight * c * runs.levels[m->particle].spread) *
                                    (g * centring_phase(m->pose, kx, ky, band.box));
                ctf_squared += m->weight * c * c;
            }
            team.shared_add(sum[sums_per_point * i], double{total.re});
            team.shared_add(sum[sums_per_point * i + 1], double{total.im});
            team.shared_add(sum[sums_per_point * i + 2], double{ctf_squared});
        }
    }
};

}  // namespace corral::alignment
