#include "cuda/check.h"
#include "cuda/convolution/filters.cuh"

namespace corral::cuda {
namespace {

using namespace convolution;

// A warp works along a row, with several values in flight for each thread.
constexpr int block_rows = 8;
constexpr int values_per_thread = 4;
constexpr int block_width = 32 * values_per_thread;

__device__ int column_of_value(int i) { return blockIdx.x * block_width + 32 * i + threadIdx.x; }
__device__ int row_of_thread() { return blockIdx.y * block_rows + threadIdx.y; }

__global__ void take_levels(Filtering job) { job.levels[blockIdx.x] = level_by_warp(job, blockIdx.x); }

__global__ void pad_images(size_t first_layer, Filtering job, size_t first, ImagesView<float> padded) {
    const size_t layer = first_layer + blockIdx.z;
    const int y = row_of_thread();
    if (y >= padded.shape.height) return;
    const float* from = job.row(first + layer, y);
    const float level = job.level(first + layer);
    float* to = padded.image(layer) + static_cast<size_t>(y) * padded.shape.width;
    float values[values_per_thread];
    for (int i = 0; i < values_per_thread; ++i) values[i] = job.padded(from, column_of_value(i), level);
    for (int i = 0; i < values_per_thread; ++i)
        if (column_of_value(i) < padded.shape.width) to[column_of_value(i)] = values[i];
}

__global__ void modulate_spectra(size_t first_layer, Modulation modulation) {
    if (row_of_thread() >= modulation.rows()) return;
    for (int i = 0; i < values_per_thread; ++i)
        if (column_of_value(i) < modulation.spectra.shape.width)
            modulation.apply(first_layer + blockIdx.z, column_of_value(i), row_of_thread());
}

__global__ void crop_images(size_t first_layer, ImagesView<const float> padded, Filtering job, size_t first) {
    const size_t layer = first_layer + blockIdx.z;
    const int y = row_of_thread();
    const auto [width, height] = job.result.shape;
    if (y >= height) return;
    const float* from = padded.image(layer) + static_cast<size_t>(y) * padded.shape.width;
    const float offset = job.level(first + layer) * job.gain;
    float* to = job.result_row(first + layer, y);
    float values[values_per_thread];
    for (int i = 0; i < values_per_thread; ++i) values[i] = from[min(column_of_value(i), width - 1)] + offset;
    for (int i = 0; i < values_per_thread; ++i) {
        if (column_of_value(i) < width) to[column_of_value(i)] = values[i];
        if (!isfinite(values[i])) *job.spoiled = 1;
    }
}

class CudaKernels final : public Kernels {
public:
    explicit CudaKernels(CudaBackend& backend) : backend_(backend) {}

    Costs costs(Shape taps) const override {
        return {.direct_pixel = direct_cost(taps),
                .tile_row = {6.8, 6.5, 5.6, 5.8, 6.0},
                .tile_column = {3.0, 3.1, 3.1, 3.1, 4.2},
                .packed_pixel = 32,
                .real_pixel = 45};
    }

    int* flag() override { return backend_.host_flag(); }

    std::unique_ptr<Filter> direct_filter(Shape taps) override { return make_direct_filter(backend_, taps); }

    std::unique_ptr<Filter> tile_filter(Shape taps, TileRadices radices) override {
        return make_tile_filter(backend_, taps, radices);
    }

    void measure_levels(const Filtering& job) override { fill_levels(backend_, job); }

    void pad(const Filtering& job, size_t first, ImagesView<float> padded) override {
        launch("padding images", pad_images, padded.shape, padded.count, job, first, padded);
    }

    void modulate(const Modulation& modulation) override {
        launch("multiplying spectra", modulate_spectra, {modulation.spectra.shape.width, modulation.rows()},
               modulation.spectra.count, modulation);
    }

    void crop(ImagesView<const float> padded, const Filtering& job, size_t first) override {
        launch("cropping images", crop_images, job.result.shape, padded.count, padded, job, first);
    }

private:
    template <typename... Arguments>
    void launch(const char* action, void (*kernel)(size_t, Arguments...), Shape shape, size_t layers,
                Arguments... arguments) {
        for (size_t first = 0; first < layers; first += most_grid_layers) {
            const dim3 grid(divide_rounding_up(shape.width, block_width), divide_rounding_up(shape.height, block_rows),
                            std::min(most_grid_layers, layers - first));
            kernel<<<grid, dim3(32, block_rows), 0, backend_.stream()>>>(first, arguments...);
            check_launch(action);
        }
    }

    CudaBackend& backend_;
};

}  // namespace

void fill_levels(CudaBackend& backend, const Filtering& job) {
    if (job.levels == nullptr) return;
    take_levels<<<job.images.count, 32, 0, backend.stream()>>>(job);
    check_launch("measuring the levels of images");
}

std::unique_ptr<convolution::Kernels> CudaBackend::convolution_kernels() {
    return std::make_unique<CudaKernels>(*this);
}

}  // namespace corral::cuda
