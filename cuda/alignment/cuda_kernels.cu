#include <omp.h>

#include <algorithm>

#include "cuda/alignment/band_transform.h"
#include "cuda/alignment/cuda_search.h"
#include "cuda/alignment/team.cuh"

namespace corral::cuda {
namespace {
using namespace alignment;

class CudaKernels final : public Kernels {
public:
    explicit CudaKernels(CudaBackend& backend) : backend_(backend) {}

    // It takes several threads to read as fast as the bus carries; two keep the GPU busy while one of them reads.
    Appetite appetite() const override {
        return {
            .queues = std::clamp(omp_get_max_threads(), 2, 8), .batch_pixels = 4U << 20U, .scratch_bytes = 256U << 20U};
    }

    void run(const Step& step) override {
        std::visit([&](const auto& chosen) { launch_step(chosen, backend_.stream()); }, step);
    }

    std::unique_ptr<BandTransform> plan_transform(Shape shape, SpectrumLayout layout) override {
        return plan_band_transform(backend_, shape, layout);
    }

    std::unique_ptr<Search> prepare_search(const SearchModel& model, int references) override {
        return prepare_tensor_search(backend_, model, references);
    }

private:
    CudaBackend& backend_;
};

}  // namespace

std::unique_ptr<Kernels> CudaBackend::alignment_kernels() { return std::make_unique<CudaKernels>(*this); }

}  // namespace corral::cuda
