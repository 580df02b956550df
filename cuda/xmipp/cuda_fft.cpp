#include "reconstruction_cuda/cuda_fft.h"

#include <iostream>

#include "backend/fft_sizes.h"
#include "core/progress_bar.h"
#include "cuda/cufft_plan.h"
#include "cuda/xmipp/fft_pipeline.h"
#include "data/host_transform.h"

namespace {
using namespace corral;

constexpr size_t mebibyte = size_t{1} << 20U;
constexpr size_t most_sizes_timed = 10;

template <typename T>
FFTSettings<T> with_batch(const FFTSettings<T>& settings, size_t batch) {
    return FFTSettings<T>(settings.sDim(), batch, settings.isInPlace(), settings.isForward());
}

/// The most signals that one plan can take.
template <typename T>
size_t batch_limit(const FFTSettings<T>& settings) {
    return std::numeric_limits<int>::max() / layout_of(with_batch(settings, 1)).real_storage().elements();
}

template <typename T>
FftLayout plannable_layout(const FFTSettings<T>& settings) {
    if (settings.batch() > batch_limit(settings))
        throw InputError(fmt::format("cannot plan {}: the limit is 2^31 - 1 values to a batch", to_string(settings)));
    return layout_of(settings);
}

/// No larger than the settings' own; 0 if not even one signal fits.
template <typename T>
size_t largest_batch(const FFTSettings<T>& settings, size_t bytes) {
    const auto fits = [&](size_t batch) {
        return CudaFFT<T>().estimateTotalBytes(with_batch(settings, batch)) <= bytes;
    };
    const size_t limit = std::min(settings.batch(), batch_limit(settings));
    size_t fitting = 0;
    size_t too_large = 1 + std::min(limit, bytes / with_batch(settings, 1).maxBytesBatch());
    for (size_t batch = too_large - 1; batch > fitting; batch = (fitting + too_large) / 2)
        (fits(batch) ? fitting : too_large) = batch;
    return fitting;
}

/// Infinite if the memory has gone since it was recorded.
double seconds_per_signal(Backend& backend, const FftLayout& layout) {
    constexpr int repeats = 3;
    double least = INFINITY;
    try {
        Buffer<std::byte> input(backend, layout.batch * layout.input_bytes());
        const Buffer<std::byte> output(backend, layout.in_place ? 0 : layout.batch * layout.output_bytes());
        const auto plan = backend.plan_fft(layout);
        input.zero();
        for (int i = 0; i < repeats; ++i) {
            const Stopwatch stopwatch;
            plan->run(input.data(), layout.in_place ? input.data() : output.data(), layout.batch);
            backend.wait();
            least = std::min(least, stopwatch.seconds());
        }
    } catch (const OutOfDeviceMemory&) {
        return INFINITY;
    }
    return least / static_cast<double>(layout.batch);
}

template <typename T>
void execute(cufftHandle plan, FftDirection direction, const void* input, void* output) {
    cuda::execute_cufft(plan, {.size = {}, .direction = direction, .double_precision = std::is_same_v<T, double>},
                        const_cast<void*>(input), output);
}

}  // namespace

template <typename T>
CudaFFT<T>::CudaFFT() = default;

template <typename T>
CudaFFT<T>::~CudaFFT() = default;

template <typename T>
void CudaFFT<T>::init(const HW& gpu, const FFTSettings<T>& settings, bool reuse) {
    const auto* card = dynamic_cast<const GPU*>(&gpu);
    if (card == nullptr) throw InputError("CudaFFT needs a GPU");
    const FftLayout layout = layout_of(settings);
    if (!reuse) release();
    pipeline_ =
        std::make_unique<cuda::FftPipeline>(card->handle().owned, layout, settings.sDim().n(), std::move(pipeline_));
}

template <typename T>
void CudaFFT<T>::release() {
    pipeline_.reset();
}

template <typename T>
size_t CudaFFT<T>::estimatePlanBytes(const FFTSettings<T>& settings) {
    return cuda::estimate_cufft_bytes(plannable_layout(settings));
}

template <typename T>
std::complex<T>* CudaFFT<T>::fft(const T* h_in, std::complex<T>* h_out) {
    ready_for(FftDirection::forward, pipeline_).run(h_in, h_out);
    return h_out;
}

template <typename T>
T* CudaFFT<T>::ifft(const std::complex<T>* h_in, T* h_out) {
    ready_for(FftDirection::inverse, pipeline_).run(h_in, h_out);
    return h_out;
}

template <typename T>
cufftHandle* CudaFFT<T>::createPlan(const GPU& gpu, const FFTSettings<T>& settings) {
    const FftLayout layout = plannable_layout(settings);
    return new cufftHandle(cuda::create_cufft_handle(layout, xmipp::backend_of(gpu.handle()).stream()));
}

template <typename T>
void CudaFFT<T>::release(cufftHandle* plan) {
    if (const std::unique_ptr<cufftHandle> owned(plan); owned) cuda::destroy_cufft_handle(*owned);
}

template <typename T>
std::complex<T>* CudaFFT<T>::fft(cufftHandle plan, T* d_inOut) {
    return fft(plan, d_inOut, reinterpret_cast<std::complex<T>*>(d_inOut));
}

template <typename T>
std::complex<T>* CudaFFT<T>::fft(cufftHandle plan, const T* d_in, std::complex<T>* d_out) {
    execute<T>(plan, FftDirection::forward, d_in, d_out);
    return d_out;
}

template <typename T>
T* CudaFFT<T>::ifft(cufftHandle plan, std::complex<T>* d_inOut) {
    return ifft(plan, d_inOut, reinterpret_cast<T*>(d_inOut));
}

template <typename T>
T* CudaFFT<T>::ifft(cufftHandle plan, const std::complex<T>* d_in, T* d_out) {
    execute<T>(plan, FftDirection::inverse, d_in, d_out);
    return d_out;
}

template <typename T>
FFTSettings<T> CudaFFT<T>::findMaxBatch(const FFTSettings<T>& settings, size_t maxBytes) {
    const size_t batch = largest_batch(settings, maxBytes);
    if (batch == 0)
        throw OutOfDeviceMemory(fmt::format("not one signal of {} fits into {} bytes", to_string(settings), maxBytes));
    return with_batch(settings, batch);
}

template <typename T>
FFTSettings<T>* CudaFFT<T>::findOptimal(const GPU& gpu, const FFTSettings<T>& settings, size_t reserveBytes,
                                        bool squareOnly, int sigPercChange, bool crop, bool verbose) {
    Backend& backend = xmipp::backend_of(gpu.handle());
    if (sigPercChange <= 0)
        throw InputError(fmt::format("findOptimal: the change is {}%; it must be above 0", sigPercChange));
    const size_t budget = (gpu.lastFreeBytes() - std::min(reserveBytes, gpu.lastFreeBytes())) / mebibyte * mebibyte;
    if (budget == 0)
        throw OutOfDeviceMemory(fmt::format("findOptimal: a reserve of {} bytes leaves nothing of the {} that are free",
                                            reserveBytes, gpu.lastFreeBytes()));

    std::vector<Extent> sizes =
        fast_sizes_near(layout_of(with_batch(settings, 1)).size, {sigPercChange, crop, squareOnly});
    sizes.resize(std::min(sizes.size(), most_sizes_timed));
    const size_t signals = settings.sDim().n();
    std::unique_ptr<FFTSettings<T>> best;
    double best_seconds = INFINITY;
    for (const auto [x, y, z] : sizes) {
        const FFTSettings<T> all_at_once(x, y, z, signals, signals, settings.isInPlace(), settings.isForward());
        const size_t batch = largest_batch(all_at_once, budget);
        if (batch == 0) continue;
        const FFTSettings<T> candidate = with_batch(all_at_once, batch);
        if (const double seconds = seconds_per_signal(backend, layout_of(candidate)); seconds < best_seconds) {
            best_seconds = seconds;
            best = std::make_unique<FFTSettings<T>>(candidate);
        }
    }
    if (verbose)
        std::cout << (best ? "Quickest transform: " + to_string(*best)
                           : "No other size can stand in for " + to_string(settings))
                  << '\n';
    return best.release();
}

template <typename T>
FFTSettings<T> CudaFFT<T>::findOptimalSizeOrMaxBatch(GPU& gpu, const FFTSettings<T>& settings, size_t reserveBytes,
                                                     bool squareOnly, int sigPercChange, bool crop, bool verbose) {
    const std::unique_ptr<FFTSettings<T>> best(
        findOptimal(gpu, settings, reserveBytes, squareOnly, sigPercChange, crop, verbose));
    return best ? *best : findMaxBatch(settings, gpu.lastFreeBytes() - reserveBytes);
}

template class CudaFFT<float>;
template class CudaFFT<double>;
