#include "cpu/fftw_plan.h"

#include <fftw3.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "backend/fft.h"
#include "core/error.h"
#include "cpu/cpu_backend.h"

namespace corral::cpu {
namespace {

struct SinglePrecision {
    using Real = float;
    using Complex = fftwf_complex;
    using Plan = fftwf_plan;
    static constexpr auto init_threads = fftwf_init_threads;
    static constexpr auto plan_with_threads = fftwf_plan_with_nthreads;
    static constexpr auto plan_forward = fftwf_plan_guru64_dft_r2c;
    static constexpr auto plan_inverse = fftwf_plan_guru64_dft_c2r;
    static constexpr auto plan_packed = fftwf_plan_guru64_dft;
    static constexpr auto packed = fftwf_execute_dft;
    static constexpr auto forward = fftwf_execute_dft_r2c;
    static constexpr auto inverse = fftwf_execute_dft_c2r;
    static constexpr auto alignment_of = fftwf_alignment_of;
    static constexpr auto destroy = fftwf_destroy_plan;
};

struct DoublePrecision {
    using Real = double;
    using Complex = fftw_complex;
    using Plan = fftw_plan;
    static constexpr auto init_threads = fftw_init_threads;
    static constexpr auto plan_with_threads = fftw_plan_with_nthreads;
    static constexpr auto plan_forward = fftw_plan_guru64_dft_r2c;
    static constexpr auto plan_inverse = fftw_plan_guru64_dft_c2r;
    static constexpr auto plan_packed = fftw_plan_guru64_dft;
    static constexpr auto packed = fftw_execute_dft;
    static constexpr auto forward = fftw_execute_dft_r2c;
    static constexpr auto inverse = fftw_execute_dft_c2r;
    static constexpr auto alignment_of = fftw_alignment_of;
    static constexpr auto destroy = fftw_destroy_plan;
};

/// The batch, then z, y and x.
std::array<fftw_iodim64, 4> axes_of(const FftLayout& layout, size_t count) {
    const Extent from = layout.input_storage();
    const Extent to = layout.output_storage();
    return {{{ptrdiff_t(count), ptrdiff_t(from.elements()), ptrdiff_t(to.elements())},
             {layout.size.z, ptrdiff_t(from.x) * from.y, ptrdiff_t(to.x) * to.y},
             {layout.size.y, from.x, to.x},
             {layout.transformed().x, 1, 1}}};
}

template <typename Fftw>
class FftwPlan final : public FftPlan {
public:
    FftwPlan(const FftLayout& layout, int threads) : FftPlan(layout), threads_(threads) {}
    ~FftwPlan() override { forget_plans(); }

private:
    using Real = typename Fftw::Real;
    using Complex = typename Fftw::Complex;
    static constexpr size_t most_plans = 32;
    static constexpr size_t least_values_per_thread = 1 << 14;

    bool is_forward() const { return layout().direction == FftDirection::forward; }

    void run_batch(void* input, void* output, size_t count) override {
        auto* real = static_cast<Real*>(is_forward() ? input : output);
        auto* spectrum = static_cast<Complex*>(is_forward() ? output : input);
        if (plans_.size() > most_plans) forget_plans();
        auto& plan = plans_[{count, Fftw::alignment_of(real), Fftw::alignment_of(*spectrum)}];
        if (!plan) plan = make_plan(real, spectrum, count);
        if (layout().packed)
            Fftw::packed(plan, spectrum, spectrum);
        else if (is_forward())
            Fftw::forward(plan, real, spectrum);
        else
            Fftw::inverse(plan, spectrum, real);
    }

    // FFTW_ESTIMATE leaves the arrays alone, and gives the same rounding on every run.
    typename Fftw::Plan make_plan(Real* real, Complex* spectrum, size_t count) const {
        const auto axes = axes_of(layout(), count);
        const int rank = layout().size.rank();
        const auto* signal_axes = &axes[axes.size() - rank];
        const size_t useful_threads = count * layout().size.elements() / least_values_per_thread;
        const std::lock_guard lock(fftw_planner_mutex());
        Fftw::init_threads();
        Fftw::plan_with_threads(static_cast<int>(std::clamp<size_t>(useful_threads, 1, threads_)));
        typename Fftw::Plan plan = nullptr;
        if (layout().packed)
            plan = Fftw::plan_packed(rank, signal_axes, 1, axes.data(), spectrum, spectrum,
                                     is_forward() ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE);
        else if (is_forward())
            plan = Fftw::plan_forward(rank, signal_axes, 1, axes.data(), real, spectrum, FFTW_ESTIMATE);
        else
            plan = Fftw::plan_inverse(rank, signal_axes, 1, axes.data(), spectrum, real, FFTW_ESTIMATE);
        Fftw::plan_with_threads(1);
        if (!plan) throw DeviceError("FFTW could not plan a transform");
        return plan;
    }

    void forget_plans() {
        const std::lock_guard lock(fftw_planner_mutex());
        for (const auto& [key, plan] : plans_) Fftw::destroy(plan);
        plans_.clear();
    }

    int threads_;
    /// A plan serves one count, and arrays that are aligned as those it was made for.
    std::map<std::tuple<size_t, int, int>, typename Fftw::Plan> plans_;
};

}  // namespace

std::mutex& fftw_planner_mutex() {
    static std::mutex mutex;
    return mutex;
}

std::unique_ptr<FftPlan> CpuBackend::plan_fft(const FftLayout& layout) {
    if (layout.double_precision) return std::make_unique<FftwPlan<DoublePrecision>>(layout, threads_);
    return std::make_unique<FftwPlan<SinglePrecision>>(layout, threads_);
}

}  // namespace corral::cpu
