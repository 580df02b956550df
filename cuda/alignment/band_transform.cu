// The low frequencies of images, as two products with sines and cosines. That is quicker than uploading the images,
// at any size, and unlike cuFFT it takes no time to load and plan.
#include "cuda/alignment/band_transform.h"
#include "cuda/check.h"

namespace corral::cuda {
namespace {
using namespace alignment;

constexpr int tile = 64;   ///< a block makes this many waves of this many columns
constexpr int patch = 4;   ///< and a thread this many of each
constexpr int depth = 16;  ///< rows that are staged at a time
constexpr int threads = (tile / patch) * (tile / patch);

/// Matrices whose rows are summed with the weights of each wave. Wave 2f is the cosine of frequency f; 2f + 1 its sine.
struct Columns {
    const float* data;
    int rows;
    int columns;
    int period;
};

using Patch = float[patch][patch];  ///< [wave][column]

template <typename Store>
__global__ void __launch_bounds__(threads) sum_with_waves(Columns input, Store store) {
    __shared__ alignas(16) float waves[depth][tile];
    __shared__ alignas(16) float values[depth][tile];
    const int thread = static_cast<int>(threadIdx.x);
    const int first_wave = static_cast<int>(blockIdx.y) * tile;
    const int first_column = static_cast<int>(blockIdx.z) * tile;
    const int own_wave = thread % (tile / patch) * patch;
    const int own_column = thread / (tile / patch) * patch;
    const float* matrix = input.data + size_t{blockIdx.x} * input.rows * input.columns;
    const auto period = static_cast<float>(input.period);
    const float per_period = 1 / period;

    Patch sums = {};
    for (int first_row = 0; first_row < input.rows; first_row += depth) {
        for (int i = thread; i < depth * tile; i += threads) {
            const int row = first_row + i / tile;
            const int column = first_column + i % tile;
            values[i / tile][i % tile] =
                row < input.rows && column < input.columns ? matrix[row * input.columns + column] : 0;
        }
        for (int i = 2 * thread; i < depth * tile; i += 2 * threads) {
            const int frequency = (first_wave + i % tile) / 2;
            const int position = first_row + i / tile - input.rows / 2;
            const auto product = static_cast<float>(frequency * position);
            // Whole periods are taken off while the number is still exact.
            const Complex wave = unit_phase((product - period * rintf(product * per_period)) * per_period);
            waves[i / tile][i % tile] = wave.re;
            waves[i / tile][i % tile + 1] = wave.im;
        }
        __syncthreads();
#pragma unroll
        for (int row = 0; row < depth; ++row)
            for (int w = 0; w < patch; ++w)
                for (int c = 0; c < patch; ++c) sums[w][c] += waves[row][own_wave + w] * values[row][own_column + c];
        __syncthreads();
    }
    store(blockIdx.x, first_wave + own_wave, first_column + own_column, sums);
}

/// After the sum over y: for each x, a row of waves.
struct StoreRows {
    float* out;
    int width;
    int waves;  ///< a multiple of the patch

    __device__ void operator()(size_t image, int wave, int x, const Patch& sums) const {
        for (int c = 0; c < patch; ++c)
            if (wave < waves && x + c < width)
                *reinterpret_cast<float4*>(out + (image * width + x + c) * waves + wave) = {sums[0][c], sums[1][c],
                                                                                            sums[2][c], sums[3][c]};
    }
};

/// After the sum over x: the four products of cosines and sines give the spectrum at ky and at -ky.
struct StoreSpectrum {
    SpectraView spectra;

    __device__ void operator()(size_t image, int x_wave, int y_wave, const Patch& sums) const {
        for (int w = 0; w < patch; w += 2)
            for (int c = 0; c < patch; c += 2) {
                const int kx = (x_wave + w) / 2;
                const int ky = (y_wave + c) / 2;
                if (kx > spectra.layout.reach || ky > spectra.layout.reach) continue;
                const Complex even{sums[w][c], -sums[w + 1][c]};
                const Complex odd{sums[w + 1][c + 1], sums[w][c + 1]};
                spectra.of(image)[spectra.layout.index(kx, -ky)] = even + odd;
                spectra.of(image)[spectra.layout.index(kx, ky)] = even - odd;
            }
    }
};

class WaveProducts final : public BandTransform {
public:
    WaveProducts(CudaBackend& backend, Shape shape, SpectrumLayout layout)
        : backend_(backend), shape_(shape), layout_(layout), waves_(round_up(2 * layout.columns(), patch)) {}

    size_t scratch_bytes() const override { return sizeof(float) * shape_.width * waves_; }

    void run(ImagesView<const float> images, std::byte* scratch, Complex* spectra) override {
        auto* rows = reinterpret_cast<float*>(scratch);
        launch(images.count, {images.data, shape_.height, shape_.width, layout_.period},
               StoreRows{rows, shape_.width, waves_});
        launch(images.count, {rows, shape_.width, waves_, layout_.period}, StoreSpectrum{{spectra, layout_}});
    }

private:
    template <typename Store>
    void launch(size_t count, Columns input, Store store) {
        const dim3 grid(count, divide_rounding_up(waves_, tile), divide_rounding_up(input.columns, tile));
        sum_with_waves<<<grid, threads, 0, backend_.stream()>>>(input, store);
        check_launch("starting a transform");
    }

    CudaBackend& backend_;
    Shape shape_;
    SpectrumLayout layout_;
    int waves_;
};

}  // namespace

std::unique_ptr<BandTransform> plan_band_transform(CudaBackend& backend, Shape shape, SpectrumLayout layout) {
    return std::make_unique<WaveProducts>(backend, shape, layout);
}

}  // namespace corral::cuda
