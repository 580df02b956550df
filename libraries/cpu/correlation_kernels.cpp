#include "backend/correlation_kernels.h"

#include <algorithm>

#include "cpu/cpu_backend.h"

namespace corral::cpu {
namespace {

class CpuCorrelationKernels final : public CorrelationKernels {
public:
    explicit CpuCorrelationKernels(int threads) : threads_(threads) {}

    std::unique_ptr<FusedConvolution> plan_fused(Shape /*shape*/, Shape /*lags*/, size_t /*batch*/) override {
        return nullptr;
    }

    // What a core's second-level cache holds, with room for the transform's output.
    size_t chunk_bytes() const override { return threads_ * (size_t{256} << 10); }

    void multiply(const SpectrumPairs& pairs, float scale, Complex* products) override {
        const int width = pairs.shape().width;
        const int height = pairs.shape().height;
#pragma omp parallel for collapse(2) num_threads(threads_)
        for (size_t pair = 0; pair < pairs.count; ++pair)
            for (ptrdiff_t y = 0; y < height; ++y) {
                const Complex* first = pairs.first.of(pairs.begin + pair) + y * width;
                const Complex* second = pairs.second.of(pairs.begin + pair) + y * width;
                std::transform(first, first + width, second, products + (pair * height + y) * width,
                               [scale](Complex a, Complex b) { return scale * a * b; });
            }
    }

    void crop_lags(ImagesView<const float> whole, ImagesView<float> nearest) override {
        const auto [width, height] = nearest.shape;
        for (size_t image = 0; image < nearest.count; ++image)
            for (int y = 0; y < height; ++y) {
                const size_t row = uncropped_index(y, height, whole.shape.height);
                const float* from = whole.image(image) + row * whole.shape.width;
                for (int x = 0; x < width; ++x)
                    nearest.image(image)[y * width + x] = from[uncropped_index(x, width, whole.shape.width)];
            }
    }

    void sum_product_rows(const SpectrumPairs& pairs, const Complex* weights, Complex* sums) override {
        const int width = pairs.shape().width;
#pragma omp parallel for num_threads(threads_)
        for (size_t pair = 0; pair < pairs.count; ++pair) {
            const Complex* first = pairs.first.of(pairs.begin + pair);
            const Complex* second = pairs.second.of(pairs.begin + pair);
            Complex* sum = sums + pair * width;
            std::fill_n(sum, width, Complex{});
            for (int y = 0; y < pairs.shape().height; ++y, first += width, second += width) {
                const Complex weight = weights[y];
                for (int x = 0; x < width; ++x) sum[x] = sum[x] + first[x] * weight * second[x];
            }
        }
    }

    void make_best_moves(const ShiftMoves& moves, const Registration& registration) override {
        search(moves, registration);
    }
    void make_best_moves(const TurnMoves& moves, const Registration& registration) override {
        search(moves, registration);
    }

private:
    template <typename Moves>
    void search(const Moves& moves, const Registration& registration) const {
#pragma omp parallel for num_threads(threads_)
        for (unsigned pair = 0; pair < registration.count; ++pair)
            make_move(moves, pair, best_move(moves, pair, registration, 0, 1), registration);
    }

    int threads_;
};

}  // namespace

std::unique_ptr<CorrelationKernels> CpuBackend::correlation_kernels() {
    return std::make_unique<CpuCorrelationKernels>(threads_);
}

}  // namespace corral::cpu
