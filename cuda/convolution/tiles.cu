// Three passes: pad and transform rows; transform, multiply and transform columns; transform and crop rows.
// A strip is a column of tiles of one image. Tiles that overlap share the transforms of their rows.
#include "backend/buffer.h"
#include "core/error.h"
#include "cuda/check.h"
#include "cuda/convolution/filters.cuh"

namespace corral::cuda {
namespace {

using namespace convolution;

constexpr int block_columns = 8;
/// Blocks to a multiprocessor that leave each thread just the registers that it needs.
constexpr int column_blocks(int radix) { return std::min(16, 65536 / (radix * block_columns * (3 * radix + 32))); }
constexpr int block_rows(int radix) { return radix == 32 ? 4 : (radix >= 16 ? 8 : 16); }

/// A line of Radix^2 values that Radix threads hold: thread t has values t, t + Radix, and so on.
/// Its part of shared memory has Radix (Radix + 1) floats, `Stride` apart.
template <int Radix, int Stride>
struct Line {
    Complex values[Radix];

    __device__ __forceinline__ void forward(int thread, const Complex* twiddles, float* shared) {
        Complex halfway[Radix];
        transform<Radix>(values, halfway);
#pragma unroll
        for (int i = 1; i < Radix; ++i) halfway[i] = halfway[i] * twiddles[i * Radix + thread];
        exchange<&Complex::re>(halfway, thread, shared);
        exchange<&Complex::im>(halfway, thread, shared);
        transform<Radix>(halfway, values);
    }

private:
    /// One part at a time, which halves the shared memory.
    template <float Complex::*Part>
    __device__ __forceinline__ static void exchange(Complex* halfway, int thread, float* shared) {
        synchronise();
#pragma unroll
        for (int i = 0; i < Radix; ++i) shared[(i * (Radix + 1) + thread) * Stride] = halfway[i].*Part;
        synchronise();
#pragma unroll
        for (int i = 0; i < Radix; ++i) halfway[i].*Part = shared[(thread * (Radix + 1) + i) * Stride];
    }

    __device__ static void synchronise() {
        if constexpr (Stride == 1 && 32 % Radix == 0)
            __syncwarp();
        else
            __syncthreads();
    }
};

/// The strips of one launch, each of `rows` rows that are as wide as a tile.
struct Strips {
    Complex* values;
    int rows;

    __device__ Complex* row(int strip, int y, int width) const {
        return values + (static_cast<size_t>(strip) * rows + y) * width;
    }
};

/// Where the strip of a block of rows lies.
struct StripPlace {
    size_t image;
    int tile;

    __device__ StripPlace(size_t first_image, int first_tile, const Tiling& tiling) {
        const unsigned strip = first_tile + blockIdx.y;
        image = first_image + strip / tiling.across.tiles;
        tile = strip % tiling.across.tiles;
    }
};

template <int Radix>
__global__ void __launch_bounds__(Radix* block_rows(Radix))
    read_rows(Filtering job, Tiling tiling, size_t first_image, int first_tile, const Complex* twiddles, Strips to) {
    __shared__ float shared[block_rows(Radix)][Radix * (Radix + 1)];
    const StripPlace place(first_image, first_tile, tiling);
    const int y = blockIdx.x * block_rows(Radix) + threadIdx.y;
    const int left = place.tile * tiling.across.step;
    const float level = job.level(place.image);
    const float* upper = job.row(place.image, y);
    const float* lower = job.row(place.image, y + tiling.down.outputs);
    const int first_column = left - job.across.margin();
    Line<Radix, 1> line;
    if (upper != nullptr && lower != nullptr && first_column >= 0 &&
        first_column + Radix * Radix <= job.images.shape.width) {
        upper += first_column + threadIdx.x;
        lower += first_column + threadIdx.x;
#pragma unroll
        for (int i = 0; i < Radix; ++i) line.values[i] = {__ldg(upper + i * Radix), __ldg(lower + i * Radix)};
    } else {
#pragma unroll
        for (int i = 0; i < Radix; ++i) {
            const int column = job.across.pixel(left + i * Radix + threadIdx.x);
            line.values[i] = {upper != nullptr && column >= 0 ? __ldg(upper + column) : level,
                              lower != nullptr && column >= 0 ? __ldg(lower + column) : level};
        }
    }
#pragma unroll
    for (Complex& value : line.values) value = value - Complex{level, level};
    line.forward(threadIdx.x, twiddles, shared[threadIdx.y]);
    if (y >= to.rows) return;
    Complex* row = to.row(blockIdx.y, y, Radix * Radix) + threadIdx.x;
#pragma unroll
    for (int i = 0; i < Radix; ++i) row[i * Radix] = line.values[i];
}

/// Without a spectrum to multiply by, it makes one.
template <int Radix>
__global__ void __launch_bounds__(Radix* block_columns, column_blocks(Radix))
    filter_columns(Strips from, Strips to, int width, TiledAxis down, const Complex* twiddles,
                   const Complex* __restrict__ spectrum) {
    __shared__ float shared[Radix * (Radix + 1) * block_columns];
    const int x = blockIdx.x * block_columns + threadIdx.x;
    const int y = blockIdx.y * down.step + threadIdx.y;
    const int distance = Radix * width;
    const Complex* __restrict__ input = from.row(blockIdx.z, y, width) + x;
    Line<Radix, block_columns> line;
#pragma unroll
    for (int i = 0; i < Radix; ++i) line.values[i] = i * Radix < from.rows - y ? input[i * distance] : Complex{0, 0};

    line.forward(threadIdx.y, twiddles, shared + threadIdx.x);
    if (spectrum == nullptr) {
#pragma unroll
        for (Complex& value : line.values) value = 1.0F / (Radix * distance) * value;
    } else {
        const Complex* taps = spectrum + threadIdx.y * width + x;
#pragma unroll
        for (int i = 0; i < Radix; ++i) line.values[i] = conjugate_times(line.values[i], taps[i * distance]);
        line.forward(threadIdx.y, twiddles, shared + threadIdx.x);
    }

    Complex* output = to.row(blockIdx.z, y, width) + x;
    const int rows_left = down.outputs_of(blockIdx.y) - threadIdx.y;
#pragma unroll
    for (int i = 0; i < Radix; ++i)
        if (i * Radix < rows_left) output[i * distance] = line.values[i];
}

template <int Radix>
__global__ void __launch_bounds__(Radix* block_rows(Radix))
    write_rows(Filtering job, Tiling tiling, size_t first_image, int first_tile, const Complex* twiddles, Strips from) {
    __shared__ float shared[block_rows(Radix)][Radix * (Radix + 1)];
    const StripPlace place(first_image, first_tile, tiling);
    const int y = blockIdx.x * block_rows(Radix) + threadIdx.y;
    const Complex* row = from.row(blockIdx.y, min(y, from.rows - 1), Radix * Radix) + threadIdx.x;
    Line<Radix, 1> line;
#pragma unroll
    for (int i = 0; i < Radix; ++i) line.values[i] = row[i * Radix];
    line.forward(threadIdx.x, twiddles, shared[threadIdx.y]);
    if (y >= from.rows) return;

    const float offset = job.level(place.image) * job.gain;
    const int x = place.tile * tiling.across.step + threadIdx.x;
    const int columns_left = tiling.across.outputs_of(place.tile) - threadIdx.x;
    const bool has_lower = y + from.rows < job.result.shape.height;
    float* upper = job.result_row(place.image, y) + x;
    float* lower = job.result_row(place.image, y + from.rows) + x;
    float nan_if_spoiled = 0;
#pragma unroll
    for (int i = 0; i < Radix; ++i) {
        const Complex value{offset + line.values[i].re, offset - line.values[i].im};
        nan_if_spoiled = fmaf(value.re, 0, fmaf(value.im, 0, nan_if_spoiled));
        if (i * Radix < columns_left) upper[i * Radix] = value.re;
        if (i * Radix < columns_left && has_lower) lower[i * Radix] = value.im;
    }
    if (isnan(nan_if_spoiled)) *job.spoiled = 1;
}

class TileFilter final : public Filter {
public:
    TileFilter(CudaBackend& backend, Shape taps, TileRadices radices)
        : backend_(backend),
          radices_(radices),
          tile_(radices.tile()),
          taps_shape_(taps),
          taps_(backend, taps.pixels()),
          twiddles_across_(backend, tile_twiddles(radices.across, radices.across)),
          twiddles_down_(backend, tile_twiddles(radices.down, radices.down)),
          spectrum_(backend, tile_.pixels()) {}

    void load(std::span<const float> taps) override {
        taps_.upload(taps);
        // In place, which is safe as one block holds all of a column.
        const Tiling tiling = Tiling::single(tile_);
        const Strips rows{spectrum_.data(), taps_shape_.height};
        launch_rows(Way::in, padding_of({taps_.data(), taps_shape_}), tiling, 0, 1, rows);
        launch_columns(tiling, 1, rows, {spectrum_.data(), tile_.height}, nullptr);
    }

    void apply(const Filtering& job) override {
        fill_levels(backend_, job);
        const Tiling tiling(job.result.shape, taps_shape_, tile_);
        const size_t strips = job.result.count * tiling.across.tiles;
        const size_t strip_values = static_cast<size_t>(tile_.width) * (tiling.down.inputs + tiling.down.outputs);
        const size_t group = reserve(std::min(strips, most_grid_layers), strip_values);
        const Strips padded{work_.data(), tiling.down.inputs};
        const Strips filtered{work_.data() + group * tile_.width * padded.rows, tiling.down.outputs};
        for (size_t first = 0; first < strips; first += group) {
            const size_t count = std::min(group, strips - first);
            launch_rows(Way::in, job, tiling, first, count, padded);
            launch_columns(tiling, count, padded, filtered, spectrum_.data());
            launch_rows(Way::out, job, tiling, first, count, filtered);
        }
    }

private:
    enum class Way { in, out };

    /// Returns how many strips fit at a time. Long launches beat short ones whose strips would stay in the cache.
    size_t reserve(size_t strips, size_t strip_values) {
        const size_t wanted = std::clamp<size_t>(most_work_values_ / strip_values, 1, strips);
        if (work_.size() >= wanted * strip_values) return wanted;
        work_ = {};
        try {
            work_ = Buffer<Complex>(backend_, wanted * strip_values);
        } catch (const OutOfDeviceMemory&) {
            if (wanted == 1) throw;
            most_work_values_ = wanted / 2 * strip_values;
            return reserve(strips, strip_values);
        }
        return wanted;
    }

    static const Complex* values_of(const Buffer<std::complex<float>>& twiddles) {
        return reinterpret_cast<const Complex*>(twiddles.data());
    }

    void launch_rows(Way way, const Filtering& job, const Tiling& tiling, size_t first, size_t count, Strips strips) {
        const auto kernel = with_radix(
            radices_.across, [&](auto radix) { return way == Way::in ? read_rows<radix()> : write_rows<radix()>; });
        const dim3 block(radices_.across, block_rows(radices_.across));
        kernel<<<dim3(divide_rounding_up<int>(strips.rows, block.y), count), block, 0, backend_.stream()>>>(
            job, tiling, first / tiling.across.tiles, first % tiling.across.tiles, values_of(twiddles_across_), strips);
        check_launch("transforming the rows of tiles");
    }

    void launch_columns(const Tiling& tiling, size_t count, Strips from, Strips to, const Complex* spectrum) {
        const auto kernel = with_radix(radices_.down, [](auto radix) { return &filter_columns<radix()>; });
        const dim3 grid(tile_.width / block_columns, tiling.down.tiles, count);
        kernel<<<grid, dim3(block_columns, radices_.down), 0, backend_.stream()>>>(from, to, tile_.width, tiling.down,
                                                                                   values_of(twiddles_down_), spectrum);
        check_launch("filtering the columns of tiles");
    }

    CudaBackend& backend_;
    TileRadices radices_;
    Shape tile_;
    Shape taps_shape_;
    Buffer<float> taps_;
    Buffer<std::complex<float>> twiddles_across_;
    Buffer<std::complex<float>> twiddles_down_;
    Buffer<Complex> spectrum_;
    Buffer<Complex> work_;
    size_t most_work_values_ = (size_t{1} << 30) / sizeof(Complex);
};

}  // namespace

std::unique_ptr<Filter> make_tile_filter(CudaBackend& backend, Shape taps, TileRadices radices) {
    return std::make_unique<TileFilter>(backend, taps, radices);
}

}  // namespace corral::cuda
