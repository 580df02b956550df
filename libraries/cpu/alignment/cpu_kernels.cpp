#include "cpu/alignment/band_transform.h"
#include "cpu/alignment/cpu_search.h"

namespace corral::cpu {
namespace {
using namespace alignment;

class CpuKernels final : public Kernels {
public:
    explicit CpuKernels(CpuBackend& backend) : backend_(backend) {}

    // Small batches stay in a core's own cache.
    Appetite appetite() const override {
        return {.queues = backend_.threads(), .batch_pixels = 1U << 15U, .scratch_bytes = 4U << 20U};
    }

    void run(const Step& step) override { run_step(step); }

    std::unique_ptr<BandTransform> plan_transform(Shape shape, SpectrumLayout layout) override {
        return plan_band_transform(backend_, shape, layout);
    }

    std::unique_ptr<Search> prepare_search(const SearchModel& model, int references) override {
        return std::make_unique<CpuSearch>(backend_, model, references);
    }

private:
    CpuBackend& backend_;
};

}  // namespace

std::unique_ptr<Kernels> CpuBackend::alignment_kernels() { return std::make_unique<CpuKernels>(*this); }

}  // namespace corral::cpu
