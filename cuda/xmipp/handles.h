#pragma once

#include <optional>
#include <vector>

#include "backend/correlation.h"
#include "cuda/cuda_backend.h"
#include "reconstruction_cuda/cuda_xmipp_utils.h"

// What lies behind the opaque handles of Xmipp's interface.

namespace corral::xmipp {

struct Stream {
    /// Xmipp's plain copies rely on the default stream's waiting for all others.
    explicit Stream(int device) : backend(device, cudaStreamDefault), handle(backend.stream()) {}

    cuda::CudaBackend backend;
    cudaStream_t handle;
};

/// Throws std::logic_error if the stream was never created.
cuda::CudaBackend& backend_of(const myStreamHandle& stream);

/// A plan, kept for as long as the sizes that it was made for are asked for again.
template <typename Plan>
class Kept {
public:
    template <typename... Arguments>
    Plan& get(std::vector<size_t> sizes, Backend& backend, const Arguments&... arguments) {
        if (!plan_ || sizes != sizes_) {
            if (plan_) backend.wait();
            plan_.emplace(backend, arguments...);
            sizes_ = std::move(sizes);
        }
        return *plan_;
    }

private:
    std::vector<size_t> sizes_;
    std::optional<Plan> plan_;
};

/// Clients pass one handle to several operations, so it has room for a plan of each.
struct Plans {
    std::shared_ptr<Stream> stream;
    Kept<Fft<float>> forward;
    Kept<Fft<float>> inverse;
    Kept<CircularConvolution> convolution;
    Kept<ShiftSearch> shift_search;
    Kept<TurnSearch> turn_search;
};

Plans& plans_of(mycufftHandle& handle, const myStreamHandle& stream);

std::string to_string(const ArraySizes& sizes);

}  // namespace corral::xmipp
