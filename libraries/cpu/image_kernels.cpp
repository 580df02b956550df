#include "backend/image_kernels.h"

#include <algorithm>

#include "cpu/cpu_backend.h"
#include "cpu/vector_resampling.h"

namespace corral::cpu {
namespace {

class CpuImageKernels final : public ImageKernels {
public:
    explicit CpuImageKernels(int threads) : threads_(threads) {}

    void resample(const Resampling& task) override {
        const int strips = divide_rounding_up(task.result.shape.width, strip_width);
#pragma omp parallel for collapse(2) num_threads(threads_)
        for (size_t image = 0; image < task.result.count; ++image)
            for (int strip = 0; strip < strips; ++strip) resample_strip(task, image, strip * strip_width);
    }

    void pad(const Padding& task) override {
        const int width = task.result.shape.width;
        const int height = task.result.shape.height;
#pragma omp parallel for collapse(2) num_threads(threads_) firstprivate(task)
        for (size_t image = 0; image < task.result.count; ++image)
            for (int y = 0; y < height; ++y) {
                const size_t start = (image * height + y) * width;
                float* padded = task.result.data + start;
                if (const int row = task.source_row(y); row < 0)
                    std::fill_n(padded, width, 0.0F);
                else
                    for (int x = 0; x < width; ++x) padded[x] = task.value(image, row, x);
                if (task.squares != nullptr)
                    std::transform(padded, padded + width, task.squares + start,
                                   [](float value) { return value * value; });
            }
    }

    void magnitude(const std::complex<float>* values, float* magnitudes, size_t count) override {
#pragma omp parallel for num_threads(threads_)
        for (size_t i = 0; i < count; ++i) magnitudes[i] = std::abs(values[i]);
    }

private:
    int threads_;
};

}  // namespace

std::unique_ptr<ImageKernels> CpuBackend::image_kernels() { return std::make_unique<CpuImageKernels>(threads_); }

}  // namespace corral::cpu
