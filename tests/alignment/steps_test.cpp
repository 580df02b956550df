#include <gmock/gmock.h>

#include <algorithm>
#include <complex>
#include <limits>
#include <numbers>
#include <numeric>

#include "alignment/band.h"
#include "backend/alignment/kernels.h"
#include "simulation/random.h"
#include "tests/support/backend_test.h"

namespace corral::alignment {
namespace {
using simulation::Random;
constexpr double pi = std::numbers::pi;

std::vector<float> noise(size_t count, uint64_t seed) {
    Random random(seed, 0);
    std::vector<float> values(count);
    for (float& value : values) value = random.normal_pair().real();
    return values;
}

class AlignmentStep : public testing::BackendTest {
protected:
    void run(const Step& step) const { backend().alignment_kernels()->run(step); }
};
ON_BOTH_BACKENDS(AlignmentStep);

std::complex<double> direct_sum(const float* image, Shape shape, int period, int kx, int ky) {
    std::complex<double> sum;
    for (int y = 0; y < shape.height; ++y)
        for (int x = 0; x < shape.width; ++x) {
            const int product = kx * (x - shape.width / 2) + ky * (y - shape.height / 2);
            sum += double{image[y * shape.width + x]} * std::polar(1.0, -2 * pi * product / period);
        }
    return sum;
}

TEST_P(AlignmentStep, TransformMatchesTheDirectSum) {
    constexpr size_t count = 2;
    for (const auto& [shape, layout] :
         {std::pair{Shape{16, 16}, SpectrumLayout{32, 16}}, std::pair{Shape{67, 41}, SpectrumLayout{67, 32}},
          std::pair{Shape{30, 71}, SpectrumLayout{142, 40}}}) {
        const std::vector<float> pixels = noise(count * shape.pixels(), 1);
        const Buffer<float> images(backend(), pixels);
        const auto transform = backend().alignment_kernels()->plan_transform(shape, layout);
        const Buffer<std::byte> scratch(backend(), count * transform->scratch_bytes());
        const Buffer<Complex> spectra(backend(), count * layout.size());
        transform->run({images.data(), shape, count}, scratch.data(), spectra.data());
        const std::vector<Complex> found = spectra.download();
        for (int ky = -layout.reach; ky <= layout.reach; ky += 4)
            for (int kx = layout.reach; kx >= 0; kx -= 1 + std::abs(ky) % 3) {
                const Complex value = found[layout.size() + layout.index(kx, ky)];
                const auto expected = direct_sum(&pixels[shape.pixels()], shape, layout.period, kx, ky);
                ASSERT_LT(std::abs(std::complex<double>(value.re, value.im) - expected),
                          1e-5 * std::sqrt(shape.pixels()))
                    << to_string(shape) << " at " << kx << ", " << ky;
            }
    }
}

TEST_P(AlignmentStep, StandardFormIgnoresGainAndOffsetAndMarksUnusableImages) {
    const Shape shape{21, 18};
    const std::vector<float> plain = noise(shape.pixels(), 2);
    std::vector<float> pixels;
    for (const auto& [gain, offset] :
         {std::pair{1.F, 0.F}, {1e-25F, 0.F}, {1e25F, 0.F}, {10.F, 6e4F}, {0.F, 3.F}, {1.F, 0.F}})
        for (const float value : plain) pixels.push_back(gain * value + offset);
    pixels.back() = std::numeric_limits<float>::quiet_NaN();
    const Buffer<float> images(backend(), pixels);
    const Buffer<float> standard(backend(), pixels.size());
    const Buffer<Levels> levels(backend(), 6);
    run(Standardise{6, {images.data(), shape, 6}, 100, standard.data(), levels.data()});

    const std::vector<float> found = standard.download();
    const auto image = [&](size_t i) {
        return std::vector(&found[i * plain.size()], &found[i * plain.size()] + plain.size());
    };
    const std::vector<float> first = image(0);
    EXPECT_NEAR(std::inner_product(first.begin(), first.end(), first.begin(), 0.0) / static_cast<double>(first.size()),
                1, 1e-5);
    for (const size_t i : {1, 2, 3}) EXPECT_THAT(image(i), ::testing::Pointwise(::testing::FloatNear(1e-3F), first));
    EXPECT_NEAR(levels.download()[3].background, 6e4, 3);
    for (const size_t i : {4, 5}) {
        EXPECT_THAT(image(i), ::testing::Each(0.F));
        EXPECT_EQ(levels.download()[i].spread, 0);
    }
}

TEST_P(AlignmentStep, WhiteningAppliesTheAstigmaticCtfOfTheTextbook) {
    const Band band(64, 30);
    const Ctf ctf{21'000, 19'000, 35, 300, 2.7F, 0.1F, 20, 50, 2};
    const SpectrumLayout layout{64, 29};
    const DeviceBand device_band(backend(), band);
    const Buffer<Complex> spectrum(backend(), std::vector(layout.size(), Complex{2, 0}));
    const Buffer<float> whitening(backend(), std::vector(30, 0.5F));
    const Buffer<CtfTerms> terms(backend(), std::vector{ctf_terms(ctf, 64)});
    const Buffer<Complex> values(backend(), band.kx.size());
    const Buffer<float> ctf_squared(backend(), band.kx.size());
    const Buffer<float> ring_power(backend(), 30);
    const Buffer<float> ring_ctf_squared(backend(), 30);
    run(Whiten{30,
               {spectrum.data(), layout},
               device_band.view(30),
               whitening.data(),
               terms.data(),
               CtfState::raw,
               {values.data(), ctf_squared.data(), ring_power.data(), ring_ctf_squared.data()}});

    constexpr double wavelength = 0.019687;  // angstroms, at 300 kV
    const std::vector<Complex> found = values.download();
    for (size_t i = 0; i < found.size(); ++i) {
        const double k2 = std::pow(std::hypot(band.kx[i], band.ky[i]) / 128, 2);
        const double defocus = 20'000 + 1000 * std::cos(2 * (std::atan2(band.ky[i], band.kx[i]) - 35 * pi / 180));
        const double phase =
            pi * wavelength * k2 * (defocus - 2.7e7 * wavelength * wavelength * k2 / 2) + 20 * pi / 180;
        ASSERT_NEAR(found[i].re, (std::sqrt(0.99) * std::sin(phase) + 0.1 * std::cos(phase)) * std::exp(-50 * k2 / 4),
                    2e-3);
    }
    EXPECT_FLOAT_EQ(ring_power.download()[7], static_cast<float>(band.points_in(7)));
}

TEST_P(AlignmentStep, ShortlistHoldsTheBestTemplatesEvenAmongTies) {
    constexpr int templates = 700;
    constexpr int length = 45;
    Random random(3, 0);
    std::vector<uint32_t> keys(templates);
    for (uint32_t& key : keys) key = SearchKey::pack(std::floor(static_cast<float>(random.uniform(0, 32))) / 64, 0);
    const Buffer<uint32_t> device_keys(backend(), keys);
    const Buffer<float> ones(backend(), std::vector(templates, 1.F));
    const Buffer<float> no_penalty(backend(), std::vector{0.F});
    const Buffer<uint32_t> counts(backend(), std::vector<uint32_t>(size_t{templates} * ScoreTally::bins));
    const Buffer<uint32_t> highest(backend(), std::vector<uint32_t>(templates));
    const Buffer<uint32_t> ranks(backend(), templates);
    const Buffer<Pick> picks(backend(), length);
    const Buffer<float> best_score(backend(), 1);
    run(Shortlist{1,
                  {.count = 1, .inverse_power = ones.data(), .keys = device_keys.data()},
                  {nullptr, no_penalty.data(), nullptr, nullptr, nullptr, 0, templates, templates},
                  ones.data(),
                  1,
                  1,
                  ones.data(),
                  {counts.data(), highest.data()},
                  length,
                  ranks.data(),
                  picks.data(),
                  best_score.data()});

    std::vector<uint32_t> expected = keys;
    std::ranges::sort(expected, std::greater{});
    expected.resize(length);
    // A template that was picked twice would give a 0 the second time.
    std::vector<uint32_t> found;
    for (const Pick& pick : picks.download()) found.push_back(std::exchange(keys.at(pick.template_index), 0));
    EXPECT_THAT(found, ::testing::UnorderedElementsAreArray(expected));
    EXPECT_NEAR(best_score.download()[0], std::sqrt(31.0 / 64), 1e-5);
    const std::vector<uint32_t> tally = counts.download();
    EXPECT_EQ(std::reduce(tally.begin(), tally.end()), templates);
}

TEST_P(AlignmentStep, CorrelationIsPearsonsAfterAQuarterTurnAndAShift) {
    constexpr int side = 15;
    const std::vector<float> reference = noise(size_t{side} * side, 4);
    std::vector<float> particle = noise(size_t{side} * side, 5);
    // particle(x) = reference(R(-psi) (x + shift)), for a quarter turn and a shift of (2, 0).
    std::vector<double> aligned(particle.size());
    for (int y = 0; y < side; ++y)
        for (int x = 0; x + 2 < side; ++x) {
            const int in_reference = (x + 2) * side + (side - 1 - y);
            aligned[in_reference] = particle[y * side + x] += reference[in_reference];
        }
    const auto covariance = [](const auto& a, const auto& b) {
        return std::inner_product(a.begin(), a.end(), b.begin(), 0.0) -
               std::reduce(a.begin(), a.end(), 0.0) * std::reduce(b.begin(), b.end(), 0.0) / (side * side);
    };

    const Buffer<float> particles(backend(), particle);
    const Buffer<float> references(backend(), reference);
    const Buffer<Candidate> pose(backend(), std::vector{Candidate{0, 0, two_pi / 4, 2, 0, 0, 0}});
    const Buffer<float> correlation(backend(), 1);
    run(Correlate{
        1, {particles.data(), {side, side}}, {references.data(), {side, side}}, pose.data(), 1, correlation.data()});
    EXPECT_NEAR(
        correlation.download()[0],
        covariance(aligned, reference) / std::sqrt(covariance(aligned, aligned) * covariance(reference, reference)),
        1e-4);
}

}  // namespace
}  // namespace corral::alignment
