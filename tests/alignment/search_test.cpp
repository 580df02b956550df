#include <algorithm>
#include <complex>
#include <cstdlib>
#include <numbers>

#include "alignment/band.h"
#include "backend/alignment/kernels.h"
#include "simulation/random.h"
#include "tests/support/backend_test.h"

namespace corral::alignment {
namespace {
using simulation::Random;
using Exact = std::complex<double>;
constexpr double full_turn = 2 * std::numbers::pi;

struct Sizes {
    int rings, components, angles, shifts, templates;
    size_t particles;
};

Complex random_complex(Random& random, double scale) {
    const auto value = random.normal_pair() * static_cast<float>(scale);
    return {value.real(), value.imag()};
}

/// Scaled as real operands are, so that the best overlaps come near 1.
SearchModel random_model(const Sizes& sizes, Random& random) {
    const Band band(50, sizes.rings);
    SearchModel model;
    model.box = band.box;
    model.rings = sizes.rings;
    model.points = static_cast<int>(band.kx.size());
    model.templates = sizes.templates;
    model.angles = sizes.angles;
    model.kx = band.kx;
    model.ky = band.ky;
    for (int i = 0; i < sizes.shifts; ++i) {
        const int row = i / 7;
        model.shifts.push_back({static_cast<float>(random.uniform(-9, 9)), 1.5F * static_cast<float>(row - 3)});
        model.penalties.push_back(static_cast<float>(random.uniform(0, 0.2)));
    }
    for (int j = 0; j < sizes.components; ++j)
        model.orders.push_back(j % (sizes.components / 2) / 3 * 2 + 2 * j / sizes.components);
    for (int i = 0; i < model.points * sizes.components; ++i) model.basis.push_back(random_complex(random, 0.4));
    for (int i = 0; i < sizes.templates * sizes.components; ++i)
        model.coefficients.push_back(random_complex(random, std::sqrt(0.5 / sizes.components)));
    return model;
}

/// The definition in backend/alignment/search.h, in double precision.
class NaiveSearch {
public:
    NaiveSearch(const SearchModel& model, const Complex* particle, double inverse_power)
        : model_(model), inverse_power_(inverse_power), features_(model.shifts.size() * model.components()) {
        for (int s = 0; s < model.shift_count(); ++s)
            for (int i = 0; i < model.points; ++i) {
                const double turns = (model.kx[i] * model.shifts[s].x + model.ky[i] * model.shifts[s].y) /
                                     static_cast<double>(model.box);
                const Exact moved =
                    Exact(particle[i].re, particle[i].im) * std::polar(std::sqrt(inverse_power), -full_turn * turns);
                for (int j = 0; j < model.components(); ++j) {
                    const Complex b = model.basis[i * model.components() + j];
                    features_[s * model.components() + j] +=
                        (model.orders[j] % 2 == 0 ? moved.real() : moved.imag()) * Exact(b.re, b.im);
                }
            }
    }

    double overlap(int index, int shift, double psi) const {
        double sum = 0;
        Exact turn;
        for (int j = 0; j < model_.components(); ++j) {
            if (j == 0 || model_.orders[j] != model_.orders[j - 1]) turn = std::polar(1.0, model_.orders[j] * psi);
            const Complex p = model_.coefficients[index * model_.components() + j];
            sum += std::real(features_[shift * model_.components() + j] * Exact(p.re, -p.im) * turn);
        }
        return sum;
    }

    double best_overlap(int index, int shift, int angles, double first) const {
        double best = 0;
        for (int a = 0; a < angles; ++a) best = std::max(best, overlap(index, shift, (a + first) * full_turn / angles));
        return best;
    }

    double merit(int index, int shift) const {
        return std::max(
            std::pow(best_overlap(index, shift, model_.angles, 0.5), 2) - model_.penalties[shift] * inverse_power_,
            0.0);
    }

private:
    const SearchModel& model_;
    double inverse_power_;
    std::vector<Exact> features_;
};

void expect_naive_result(Backend& backend, const Sizes& sizes) {
    SCOPED_TRACE(std::to_string(sizes.components) + " components");
    Random random(sizes.components, 0);
    const SearchModel model = random_model(sizes, random);
    const int stride = model.points + 3;
    std::vector<Complex> values(sizes.particles * stride);
    for (Complex& value : values) value = random_complex(random, std::sqrt(2.0 / model.points));
    const std::vector<float> inverse_power(sizes.particles, 0.25F);

    const auto search = backend.alignment_kernels()->prepare_search(model, model.templates);
    const Buffer<Complex> device_values(backend, values);
    const Buffer<float> device_inverse_power(backend, inverse_power);
    const Buffer<std::byte> features(backend, sizes.particles * search->feature_bytes());
    const Buffer<uint32_t> device_keys(backend, std::vector<uint32_t>(sizes.particles * model.templates, ~0U));
    const SearchBatch batch{sizes.particles, device_values.data(), stride, device_inverse_power.data(),
                            features.data(), device_keys.data()};
    search->score(backend, batch);
    const std::vector<uint32_t> keys = device_keys.download();

    std::vector<Pick> picks;
    for (size_t i = 0; i < keys.size(); ++i) {
        ASSERT_LT(SearchKey::shift(keys[i]), model.shift_count());
        picks.push_back({static_cast<uint32_t>(i % model.templates), static_cast<uint32_t>(SearchKey::shift(keys[i]))});
    }
    const Buffer<Pick> device_picks(backend, picks);
    const Buffer<Candidate> device_candidates(backend, picks.size());
    search->find_angles(backend, batch, device_picks.data(), model.templates, device_candidates.data());
    const std::vector<Candidate> candidates = device_candidates.download();

    // Half precision rounds an overlap near 1 by up to 5e-4 at each of a few additions, and the merit is its square.
    const double tolerance = backend.shares_host_memory() ? 1e-4 : 8e-3;
    for (size_t p = 0; p < sizes.particles; ++p) {
        const NaiveSearch naive(model, &values[p * stride], inverse_power[p]);
        for (int t = 0; t < model.templates; ++t) {
            const size_t pair = p * model.templates + t;
            const int shift = SearchKey::shift(keys[pair]);
            double best = 0;
            for (int s = 0; s < model.shift_count(); ++s) best = std::max(best, naive.merit(t, s));
            ASSERT_NEAR(SearchKey::merit(keys[pair]), best, tolerance) << "particle " << p << ", template " << t;
            ASSERT_NEAR(naive.merit(t, shift), best, tolerance);
            ASSERT_NEAR(std::max(naive.overlap(t, shift, candidates[pair].psi), 0.0),
                        naive.best_overlap(t, shift, SearchTables::angles, 0), tolerance);
            ASSERT_EQ(candidates[pair].shift_x, model.shifts[shift].x);
        }
    }
}

/// Every number of components, with sizes that leave tiles, chunks and blocks partly filled.
void expect_naive_results(Backend& backend) {
    for (const Sizes& sizes : {Sizes{4, 32, 48, 1, 1, 1}, Sizes{9, 48, 32, 50, 9, 7}, Sizes{13, 64, 64, 17, 20, 2},
                               Sizes{7, 80, 48, 33, 8, 2}, Sizes{8, 96, 80, 16, 17, 1}, Sizes{25, 112, 48, 15, 30, 2},
                               Sizes{12, 128, 128, 21, 19, 2}})
        expect_naive_result(backend, sizes);
}

class ExhaustiveSearch : public testing::BackendTest {};
ON_BOTH_BACKENDS(ExhaustiveSearch);

TEST_P(ExhaustiveSearch, MatchesANaiveSearchInDoublePrecision) { expect_naive_results(backend()); }

using TensorCoresBeforeHopper = testing::GpuTest;

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread is running
TEST_F(TensorCoresBeforeHopper, MatchANaiveSearchInDoublePrecision) {
    setenv("CORRAL_BASELINE", "1", 1);
    expect_naive_results(gpu());
    unsetenv("CORRAL_BASELINE");
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace
}  // namespace corral::alignment
