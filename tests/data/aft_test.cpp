#include "tests/data/aft_test.h"

#include <cstring>
#include <numbers>

#include "backend/fft_sizes.h"
#include "data/fftwT.h"
#include "tests/support/properties.h"

namespace corral::testing {
namespace {

enum class Arrays { two, one, two_locked };

/// Signal i is an impulse of height i + 1 at element i + 1, so that its spectrum has a closed form.
template <typename T>
class Impulses {
public:
    explicit Impulses(const FFTSettings<T>& settings) : real_(settings.sDim()), half_(settings.fDim()) {}

    std::vector<T> signals() const {
        std::vector<T> values(std::max(real_.sizePadded(), 2 * half_.size()));
        for (size_t i = 0; i < real_.n(); ++i) values[stored(i, place(i))] = static_cast<T>(i + 1);
        return values;
    }

    double spectrum_error(const std::vector<T>& spectra) const {
        double error = 0;
        for (size_t at = 0; at < half_.size(); ++at) {
            const size_t i = at / half_.xyz();
            const auto turns = [](size_t k, size_t x, size_t side) {
                return static_cast<double>(k * x % side) / static_cast<double>(side);
            };
            const double phase = turns(at % half_.x(), place(i), real_.x()) +
                                 turns(at / half_.x(), place(i) / real_.x(), real_.y()) +
                                 turns(at / half_.xy(), place(i) / real_.xy(), real_.z());
            const std::complex<double> found(spectra[2 * at], spectra[2 * at + 1]);
            keep_worse(error,
                       std::abs(found / (static_cast<double>(i) + 1) - std::polar(1.0, -2 * std::numbers::pi * phase)));
        }
        return error;
    }

    double round_trip_error(const std::vector<T>& restored) const {
        double error = 0;
        for (size_t i = 0; i < real_.n(); ++i)
            for (size_t at = 0; at < real_.xyz(); ++at)
                keep_worse(error, std::abs(restored[stored(i, at)] / static_cast<double>(real_.xyz() * (i + 1)) -
                                           (at == place(i) ? 1 : 0)));
        return error;
    }

private:
    static void keep_worse(double& error, double other) {
        error = std::isnan(other) ? INFINITY : std::max(error, other);
    }
    size_t place(size_t signal) const { return (37 * signal + 1) % real_.xyz(); }
    size_t stored(size_t signal, size_t at) const {
        return signal * real_.xyzPadded() + at / real_.xy() * real_.xyPadded() +
               at / real_.x() % real_.y() * real_.xPadded() + at % real_.x();
    }

    Dimensions real_;
    Dimensions half_;
};

template <typename T>
std::vector<T> transformed(AFT<T>& aft, HW& hardware, const FFTSettings<T>& settings, std::vector<T> input,
                           Arrays arrays) {
    const std::vector<T> original = input;
    std::vector<T> output(input.size(), NAN);
    const auto complex = [](std::vector<T>& values) { return reinterpret_cast<std::complex<T>*>(values.data()); };
    if (arrays == Arrays::two_locked)
        for (const T* array : {input.data(), output.data()}) hardware.lockMemory(array, input.size() * sizeof(T));
    aft.init(hardware, settings);
    const void* result = nullptr;
    if (settings.isForward())
        result = arrays == Arrays::one ? aft.fft(input.data()) : aft.fft(input.data(), complex(output));
    else
        result = arrays == Arrays::one ? aft.ifft(complex(input)) : aft.ifft(complex(input), output.data());
    hardware.synch();
    for (const T* array : {input.data(), output.data()}) hardware.unlockMemory(array);
    EXPECT_EQ(result, arrays == Arrays::one ? input.data() : output.data());
    if (arrays == Arrays::one) return input;
    EXPECT_EQ(std::memcmp(input.data(), original.data(), input.size() * sizeof(T)), 0) << "the input was changed";
    return output;
}

template <typename T>
void expect_right_transforms(AFT<T>& aft, HW& hardware, const Dimensions& sizes, size_t batch, Arrays arrays,
                             double tolerance) {
    for (const bool in_place : {false, true}) {
        const FFTSettings<T> settings(sizes, batch, in_place);
        SCOPED_TRACE(::testing::PrintToString(settings));
        const Impulses<T> impulses(settings);
        const std::vector<T> spectra = transformed(aft, hardware, settings, impulses.signals(), arrays);
        EXPECT_LT(impulses.spectrum_error(spectra), tolerance);
        EXPECT_LT(impulses.round_trip_error(transformed(aft, hardware, settings.createInverse(), spectra, arrays)),
                  tolerance);
    }
}

TEST_P(Aft, TransformsEverySignalWhateverTheBatchAndArrays) {
    const auto single = GetParam().single();
    const auto precise = GetParam().precise();
    const std::vector<std::pair<Dimensions, size_t>> cases{{Dimensions(1), 1},
                                                           {Dimensions(2049, 1, 1, 24), 23},
                                                           {Dimensions(15, 42, 1, 7), 1},
                                                           {Dimensions(106, 3, 1, 12), 4},
                                                           {Dimensions(8, 15, 3, 5), 5},
                                                           {Dimensions(9, 4, 2, 7, 5, 2, 1), 3}};
    for (const auto& [sizes, batch] : cases)
        for (const Arrays arrays : {Arrays::two, Arrays::one}) {
            expect_right_transforms(*single, hardware(), sizes, batch, arrays, 1e-5);
            expect_right_transforms(*precise, hardware(), sizes, batch, arrays, 1e-12);
        }
}

TEST_P(Aft, KeepsOverlappingCopiesInOrder) {
    for (const Arrays arrays : {Arrays::two, Arrays::one, Arrays::two_locked})
        expect_right_transforms(*GetParam().single(), hardware(), Dimensions(256, 255, 1, 13), 4, arrays, 1e-5);
}

TEST_P(Aft, RefusesCallsOutOfOrder) {
    const auto aft = GetParam().single();
    std::vector<std::complex<float>> values(8);
    EXPECT_THROW(aft->ifft(values.data()), std::logic_error);
    aft->init(hardware(), FFTSettings<float>(8));
    EXPECT_THROW(aft->ifft(values.data()), std::logic_error);
    aft->release();
    aft->release();
    EXPECT_THROW(aft->fft(reinterpret_cast<float*>(values.data())), std::logic_error);
}

TEST_P(Aft, RefusesSizesThatDescribeNoTransform) {
    using Settings = FFTSettings<float>;
    for (const Settings& settings :
         {Settings(0), Settings(1, 2), Settings(2, 1, 2), Settings(8, 1, 1, 2, 3), Settings(8, 1, 1, 2, 0)})
        EXPECT_THROW(GetParam().single()->init(hardware(), settings), std::logic_error) << settings;
    EXPECT_THROW(GetParam().single()->init(hardware(), Settings(size_t{1} << 33U, 4)), InputError);
}

TEST_P(Aft, EstimatesCountTheDataAndStayFinite) {
    const FFTSettings<double> settings(16, 1, 1, 10, 4);
    const auto aft = GetParam().precise();
    EXPECT_EQ(aft->estimateTotalBytes(settings), aft->estimatePlanBytes(settings) + 4 * (16 * 8 + 9 * 16));
}

INSTANTIATE_TEST_SUITE_P(FFTwT, Aft, ::testing::Values(aft_maker<FFTwT>([]() -> std::unique_ptr<HW> {
                             return std::make_unique<CPU>(2);
                         })));

TEST(FftSettings, PadInPlaceRowsToTheSpectrums) {
    const FFTSettings<float> odd(Dimensions(5, 3, 2, 7, 9, 9, 9), 4, true);
    EXPECT_EQ(odd.sDim(), Dimensions(5, 3, 2, 7, 1));
    EXPECT_EQ(odd.fDim(), Dimensions(3, 3, 2, 7));
    EXPECT_EQ(odd.sBytes(), odd.fBytes());
    EXPECT_EQ(odd.maxBytesBatch(), 6 * 3 * 2 * 4 * sizeof(float));
    EXPECT_EQ(FFTSettings<float>(6, 1, 1, 1, 1, true).sDim().xPadded(), 8);
    EXPECT_EQ(::testing::PrintToString(odd.createInverse()), "5(3) * 3 * 2 * 7, batch: 4, inPlace: yes, isForward: no");
}

TEST(FftSettings, DerivedSettingsDropTheCallersPadding) {
    const FFTSettings<double> padded(Dimensions(4, 2, 1, 7, 1, 1), 3);
    EXPECT_EQ(padded.sElemsBatch(), 5 * 3 * 3);
    EXPECT_EQ(padded.createInverse().sDim(), padded.sDim());
    EXPECT_EQ(padded.createBatch().sDim(), Dimensions(4, 2, 1, 3));
    EXPECT_EQ(padded.copyForBatch(5).sDim(), Dimensions(4, 2, 1, 7));
    EXPECT_EQ(padded.createSingle().batch(), 1);
}

TEST(Dimensions, KnowTheirRank) {
    EXPECT_EQ(Dimensions(4).getDimAsNumber(), 1);
    EXPECT_EQ(Dimensions(4, 2).getDimAsNumber(), 2);
    EXPECT_EQ(Dimensions(4, 2, 2).getDimAsNumber(), 3);
    EXPECT_EQ(Dimensions(4, 1, 2).getDimAsNumber(), 1);
    EXPECT_TRUE(Dimensions(4, 2, 1, 3, 1).equalExceptNPadded(Dimensions(4, 2, 1, 9, 1)));
    EXPECT_FALSE(Dimensions(4, 2, 1, 3, 1).equalExceptNPadded(Dimensions(4, 2, 1, 3)));
}

TEST(FastSizes, StayWithinTheirLeeway) {
    expect_property([](bool crop, bool square) {
        const Extent size{*rc::gen::inRange(2, 3000), *rc::gen::inRange(1, 3000)};
        const int percent = *rc::gen::inRange(1, 30);
        for (const Extent other : fast_sizes_near(size, {percent, crop, square})) {
            RC_ASSERT(other.x == fast_fft_size(other.x));
            RC_ASSERT(other.y == (size.y == 1 ? 1 : fast_fft_size(square ? other.x : other.y)));
            RC_ASSERT((crop ? other.x <= size.x && other.y <= size.y : other.x >= size.x && other.y >= size.y));
            RC_ASSERT(std::abs(1.0 * other.elements() / size.elements() - 1) <= 0.01 * percent + 1e-9);
        }
    });
}

TEST(FastSizes, BeginWithTheFewestPrimes) {
    EXPECT_EQ(fast_sizes_near({1001, 1001}, {.percent = 5}).front(), (Extent{1024, 1024}));
    EXPECT_TRUE(fast_sizes_near({1025}, {.percent = 1}).empty());
}

}  // namespace
}  // namespace corral::testing
