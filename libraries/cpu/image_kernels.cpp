#include "backend/image_kernels.h"

#include <algorithm>
#include <array>

#include "cpu/cpu_backend.h"

namespace corral::cpu {
namespace {

void store_squares(const float* values, float* squares, int count) {
    std::transform(values, values + count, squares, [](float value) { return value * value; });
}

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
                if (task.squares != nullptr) store_squares(padded, task.squares + start, width);
            }
    }

    void magnitude(const std::complex<float>* values, float* magnitudes, size_t count) override {
#pragma omp parallel for num_threads(threads_)
        for (size_t i = 0; i < count; ++i) magnitudes[i] = std::abs(values[i]);
    }

private:
    static constexpr int strip_width = 64;

    static void resample_strip(const Resampling& task, size_t image, int left) {
        const auto [width, height] = task.result.shape;
        const int columns = std::min(strip_width, width - left);
        std::array<SampledLine, strip_width> lines;
        for (int x = 0; x < columns; ++x) lines[x] = task.line(image, left + x);
        const float* source = task.source.image(image % task.source.count);
        const Shape shape = task.source.shape;
        for (int y = 0; y < height; ++y) {
            const size_t start = (image * height + y) * width + left;
            float* row = task.result.data + start;
            const float* weights = task.weights != nullptr ? task.weights + ptrdiff_t{y} * width + left : nullptr;
            for (int x = 0; x < columns; ++x) {
                const float weight = weights != nullptr ? weights[x] : 1;
                row[x] = weight == 0 ? 0 : weight * sample_image(source, shape, task.edges, lines[x].at(y));
            }
            if (task.squares != nullptr) store_squares(row, task.squares + start, columns);
        }
    }

    int threads_;
};

}  // namespace

std::unique_ptr<ImageKernels> CpuBackend::image_kernels() { return std::make_unique<CpuImageKernels>(threads_); }

}  // namespace corral::cpu
