#include "cuda/cufft_plan.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <map>
#include <mutex>

#include "backend/buffer.h"
#include "core/error.h"
#include "cuda/check.h"
#include "cuda/cuda_backend.h"

namespace corral::cuda {
namespace {

/// cuFFT is loaded on first use: it is some 300 MB, which programs that do not need it should not wait for.
class Cufft {
    static void* load() {
        const std::string file = fmt::format("libcufft.so.{}", CUFFT_VER_MAJOR);
        void* library = dlopen(file.c_str(), RTLD_LAZY);
        if (library == nullptr)
            throw DeviceError(fmt::format("cannot load cuFFT ({}); add its folder to LD_LIBRARY_PATH", dlerror()));
        return library;
    }
    void* library_ = load();

public:
#define CUFFT_FUNCTION(name) \
    decltype(&cufft##name) name = reinterpret_cast<decltype(&cufft##name)>(dlsym(library_, "cufft" #name))
    CUFFT_FUNCTION(Create);
    CUFFT_FUNCTION(Destroy);
    CUFFT_FUNCTION(MakePlanMany64);
    CUFFT_FUNCTION(EstimateMany);
    CUFFT_FUNCTION(SetStream);
    CUFFT_FUNCTION(ExecR2C);
    CUFFT_FUNCTION(ExecC2R);
    CUFFT_FUNCTION(ExecD2Z);
    CUFFT_FUNCTION(ExecZ2D);
    CUFFT_FUNCTION(ExecC2C);
    CUFFT_FUNCTION(ExecZ2Z);
#undef CUFFT_FUNCTION
};

const Cufft& cufft() {
    static const Cufft functions;
    return functions;
}

/// Held around every call. Plans share kernels that cuFFT loads and unloads, which is not safe beside other threads'
/// calls.
std::scoped_lock<std::mutex> lock_cufft() {
    static std::mutex mutex;
    return std::scoped_lock(mutex);
}

void check_cufft(cufftResult status, const char* action) {
    if (status == CUFFT_SUCCESS) return;
    cudaGetLastError();  // Otherwise the next launch check would report this failure again.
    if (status == CUFFT_ALLOC_FAILED) throw OutOfDeviceMemory(fmt::format("cuFFT: {}: out of memory", action));
    throw DeviceError(fmt::format("cuFFT: {}: error {}", action, static_cast<int>(status)));
}

cufftType type_of(const FftLayout& layout) {
    if (layout.packed) return layout.double_precision ? CUFFT_Z2Z : CUFFT_C2C;
    if (layout.direction == FftDirection::forward) return layout.double_precision ? CUFFT_D2Z : CUFFT_R2C;
    return layout.double_precision ? CUFFT_Z2D : CUFFT_C2R;
}

/// Calls one of cuFFT's "many" functions, which describe a layout with the same ten arguments.
template <typename Integer, typename Function>
cufftResult describe(const FftLayout& layout, Function function) {
    const Extent from = layout.input_storage();
    const Extent to = layout.output_storage();
    const auto slowest_first = [](Extent extent) { return std::array<Integer, 3>{extent.z, extent.y, extent.x}; };
    auto size = slowest_first(layout.transformed());
    auto input = slowest_first(from);
    auto output = slowest_first(to);
    const int rank = layout.size.rank();
    const int skipped = 3 - rank;
    return function(rank, &size[skipped], &input[skipped], 1, static_cast<Integer>(from.elements()), &output[skipped],
                    1, static_cast<Integer>(to.elements()), type_of(layout), static_cast<Integer>(layout.batch));
}

class Handle {
public:
    Handle(FftLayout layout, size_t count, cudaStream_t stream) {
        layout.batch = count;
        handle_ = create_cufft_handle(layout, stream);
    }
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() { destroy_cufft_handle(handle_); }

    cufftHandle get() const { return handle_; }

private:
    cufftHandle handle_ = 0;
};

class CufftPlan final : public FftPlan {
public:
    CufftPlan(CudaBackend& backend, const FftLayout& layout)
        : FftPlan(layout), backend_(backend), whole_batch_(layout, layout.batch, backend.stream()) {}

private:
    static constexpr size_t most_short_batches = 8;

    cufftHandle handle_for(size_t count) {
        cudaStream_t stream = backend_.stream();
        if (count == layout().batch) return whole_batch_.get();
        if (short_batches_.size() == most_short_batches && !short_batches_.contains(count)) {
            backend_.wait();
            short_batches_.clear();
        }
        return short_batches_.try_emplace(count, layout(), count, stream).first->second.get();
    }

    void run_batch(void* input, void* output, size_t count) override {
        const cufftHandle handle = handle_for(count);
        const bool forward = layout().direction == FftDirection::forward;
        const auto real_address = reinterpret_cast<uintptr_t>(forward ? input : output);
        if (layout().in_place || real_address % (2 * layout().scalar_bytes()) == 0) {
            execute_cufft(handle, layout(), input, output);
            return;
        }
        // cuFFT wants reals aligned as complex values are, which every other signal of an odd size is not.
        if (aligned_.size() == 0) aligned_ = Buffer<std::byte>(backend_, layout().batch * layout().real_bytes());
        const size_t bytes = count * layout().real_bytes();
        if (forward) backend_.copy(aligned_.data(), input, bytes);
        execute_cufft(handle, layout(), forward ? aligned_.data() : input, forward ? output : aligned_.data());
        if (!forward) backend_.copy(output, aligned_.data(), bytes);
    }

    CudaBackend& backend_;
    Handle whole_batch_;
    std::map<size_t, Handle> short_batches_;
    Buffer<std::byte> aligned_;
};

}  // namespace

cufftHandle create_cufft_handle(const FftLayout& layout, cudaStream_t stream) {
    const auto lock = lock_cufft();
    cufftHandle handle = 0;
    check_cufft(cufft().Create(&handle), "creating a plan");
    size_t work_bytes = 0;
    cufftResult status = describe<long long>(
        layout, [&](auto... arguments) { return cufft().MakePlanMany64(handle, arguments..., &work_bytes); });
    if (status == CUFFT_SUCCESS) status = cufft().SetStream(handle, stream);
    if (status != CUFFT_SUCCESS) cufft().Destroy(handle);
    const auto [x, y, z] = layout.size;
    check_cufft(status, fmt::format("planning {} transforms of {} x {} x {}", layout.batch, x, y, z).c_str());
    // A plan's tables are uploaded on the default stream, which our streams do not wait for.
    check(cudaStreamSynchronize(cudaStreamLegacy), "preparing a transform");
    return handle;
}

void destroy_cufft_handle(cufftHandle plan) noexcept {
    const auto lock = lock_cufft();
    cufft().Destroy(plan);
}

void execute_cufft(cufftHandle plan, const FftLayout& layout, void* input, void* output) {
    const auto lock = lock_cufft();
    const auto execute = [&]<typename From, typename To, typename... Sign>(
                             cufftResult (*function)(cufftHandle, From*, To*, Sign...), Sign... sign) {
        check_cufft(function(plan, static_cast<From*>(input), static_cast<To*>(output), sign...), "transforming");
    };
    const int sign = layout.direction == FftDirection::forward ? CUFFT_FORWARD : CUFFT_INVERSE;
    if (layout.packed)
        layout.double_precision ? execute(cufft().ExecZ2Z, sign) : execute(cufft().ExecC2C, sign);
    else if (layout.direction == FftDirection::forward)
        layout.double_precision ? execute(cufft().ExecD2Z) : execute(cufft().ExecR2C);
    else
        layout.double_precision ? execute(cufft().ExecZ2D) : execute(cufft().ExecC2R);
}

size_t estimate_cufft_bytes(const FftLayout& layout) {
    const auto lock = lock_cufft();
    size_t bytes = 0;
    check_cufft(describe<int>(layout, [&](auto... arguments) { return cufft().EstimateMany(arguments..., &bytes); }),
                "estimating a plan");
    return bytes;
}

std::unique_ptr<FftPlan> CudaBackend::plan_fft(const FftLayout& layout) {
    return std::make_unique<CufftPlan>(*this, layout);
}

}  // namespace corral::cuda
