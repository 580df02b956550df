#include "backend/convolution/kernels.h"

#include <omp.h>
#include <sys/mman.h>

#include <vector>

#include "backend/buffer.h"
#include "cpu/convolution/vector_kernels.h"
#include "cpu/cpu_backend.h"

namespace corral::cpu {
namespace {

using namespace convolution;

void fill_levels(const Filtering& job) {
    if (job.levels == nullptr) return;
    const auto alone = [](float value, auto /*combine*/) { return value; };
    for (size_t i = 0; i < job.images.count; ++i)
        job.levels[i] = level_of<1>(job.images.image(i), job.images.shape.pixels(), 0, alone);
}

/// Threads with scratch memory of their own.
class Workers {
public:
    Workers(CpuBackend& backend, size_t scratch_floats)
        : backend_(backend), scratch_floats_(round_up<size_t>(scratch_floats, widest_vector)) {}

    /// Calls `body(task, scratch)`, which must not throw.
    template <typename Body>
    void run(size_t tasks, Body body) {
        const size_t threads = std::min<size_t>(backend_.threads(), tasks);
        if (scratch_.size() < threads * scratch_floats_) scratch_ = Buffer<float>(backend_, threads * scratch_floats_);
#pragma omp parallel for schedule(guided) num_threads(threads)
        for (size_t task = 0; task < tasks; ++task)
            body(task, scratch_.data() + omp_get_thread_num() * scratch_floats_);
    }

private:
    CpuBackend& backend_;
    size_t scratch_floats_;
    /// In one piece: malloc keeps that for the next filter, whereas the pages of many small ones go back to the system.
    Buffer<float> scratch_;
};

class DirectFilter final : public Filter {
public:
    DirectFilter(CpuBackend& backend, Shape taps) : shape_(taps), workers_(backend, direct_scratch_floats(taps)) {}

    void load(std::span<const float> taps) override { taps_.assign(taps.begin(), taps.end()); }

    void apply(const Filtering& job) override {
        fill_levels(job);
        const Shape result = job.result.shape;
        const size_t across = divide_rounding_up(result.width, direct_patch.width);
        const size_t down = divide_rounding_up(result.height, direct_patch.height);
        workers_.run(across * down * job.result.count, [&](size_t task, float* scratch) {
            const int x = static_cast<int>(task % across) * direct_patch.width;
            const int y = static_cast<int>(task / across % down) * direct_patch.height;
            const Shape shape{std::min(direct_patch.width, result.width - x),
                              std::min(direct_patch.height, result.height - y)};
            sum_directly(job, {taps_.data(), shape_}, {task / across / down, x, y, shape}, scratch);
        });
    }

private:
    std::vector<float> taps_;
    Shape shape_;
    Workers workers_;
};

class TileFilter final : public Filter {
public:
    TileFilter(CpuBackend& backend, Shape taps, TileRadices radices)
        : taps_shape_(taps),
          plan_{LinePlan({radices.across, 1, radices.across}), LinePlan({radices.down, 1, radices.down})},
          spectrum_(backend, plan_.tile_floats()),
          workers_(backend, plan_.tile_floats() + 2 * plan_.line_floats()) {}

    void load(std::span<const float> taps) override {
        workers_.run(1, [&](size_t /*task*/, float* scratch) {
            transform_taps(plan_, {taps.data(), taps_shape_}, spectrum_.data(), scratch);
        });
    }

    void apply(const Filtering& job) override {
        fill_levels(job);
        const Tiling tiling(job.result.shape, taps_shape_, plan_.tile());
        workers_.run(job.result.count * tiling.across.tiles * tiling.down.tiles, [&](size_t tile, float* scratch) {
            filter_tile(plan_, spectrum_.data(), job, tiling, tile, scratch);
        });
    }

private:
    Shape taps_shape_;
    TilePlan plan_;
    Buffer<float> spectrum_;
    Workers workers_;
};

class LongTileFilter final : public Filter {
public:
    LongTileFilter(CpuBackend& backend, Shape taps, const LongTile& tile)
        : taps_shape_(taps),
          plan_{LinePlan(tile.across), LinePlan(tile.down)},
          taps_(in_huge_pages(backend, plan_.floats_of_rows(taps.height))),
          tile_(in_huge_pages(backend, plan_.tile_floats())),
          workers_(backend, 2 * plan_.line_floats()) {}

    void load(std::span<const float> taps) override {
        run({Pass::read_rows, taps_rows(), {}, 0}, padding_of({taps.data(), taps_shape_}), Tiling::single(plan_.tile()),
            taps_shape_.height);
    }

    void apply(const Filtering& job) override {
        fill_levels(job);
        const Tiling tiling(job.result.shape, taps_shape_, plan_.tile());
        const RowSpectra rows{tile_.data(), tiling.down.inputs};
        for (size_t image = 0; image < job.result.count; ++image) {
            run({Pass::read_rows, rows, taps_rows(), image}, job, tiling, tiling.down.inputs);
            run({Pass::filter_columns, rows, taps_rows(), image}, job, tiling, plan_.tile().width);
            run({Pass::write_rows, rows, taps_rows(), image}, job, tiling, tiling.down.outputs);
        }
    }

private:
    using Pass = LongPass::Kind;

    /// The first touch of small pages would take as long as the transforms. It is only advice, and may be ignored.
    static Buffer<float> in_huge_pages(Backend& backend, size_t floats) {
        constexpr size_t huge_page = size_t{2} << 20;
        Buffer<float> buffer(backend, floats);
        void* first = buffer.data();
        size_t bytes = buffer.bytes();
        if (std::align(huge_page, huge_page, first, bytes) != nullptr)
            madvise(first, bytes - bytes % huge_page, MADV_HUGEPAGE);
        return buffer;
    }

    RowSpectra taps_rows() const { return {taps_.data(), taps_shape_.height}; }

    void run(const LongPass& pass, const Filtering& job, const Tiling& tiling, int lines) {
        workers_.run(divide_rounding_up(lines, widest_vector), [&](size_t task, float* scratch) {
            run_long_pass(plan_, pass, job, tiling, static_cast<int>(task) * widest_vector, scratch);
        });
    }

    Shape taps_shape_;
    TilePlan plan_;
    Buffer<float> taps_;
    Buffer<float> tile_;
    Workers workers_;
};

class CpuKernels final : public Kernels {
public:
    explicit CpuKernels(CpuBackend& backend) : backend_(backend) {}

    Costs costs(Shape taps) const override {
        return {.direct_pixel = 120 + 7.8 * static_cast<double>(taps.pixels()),
                .tile_row = {750, 700, 700, 760, 880},
                .tile_column = {300, 330, 360, 430, 560},
                .packed_pixel = 12000,
                .real_pixel = 10000,
                .long_tile = 1100};
    }

    int* flag() override { return &flag_; }

    std::unique_ptr<Filter> direct_filter(Shape taps) override {
        return std::make_unique<DirectFilter>(backend_, taps);
    }

    std::unique_ptr<Filter> tile_filter(Shape taps, TileRadices radices) override {
        return std::make_unique<TileFilter>(backend_, taps, radices);
    }

    std::unique_ptr<Filter> long_tile_filter(Shape taps, const LongTile& tile) override {
        return std::make_unique<LongTileFilter>(backend_, taps, tile);
    }

    void measure_levels(const Filtering& job) override { fill_levels(job); }

    void pad(const Filtering& job, size_t first, ImagesView<float> padded) override {
        const int width = padded.shape.width;
        for_each_row(padded.count, padded.shape, [&](size_t image, int y) {
            read_padded(job, {first + image, 0, y, {width, 1}}, padded.image(image) + ptrdiff_t{y} * width, width);
        });
    }

    void modulate(const Modulation& modulation) override {
        const int width = modulation.spectra.shape.width;
        for_each_row(modulation.spectra.count, {width, modulation.rows()}, [modulation, width](size_t image, int y) {
            for (int x = 0; x < width; ++x) modulation.apply(image, x, y);
        });
    }

    void crop(ImagesView<const float> padded, const Filtering& job, size_t first) override {
        const ptrdiff_t pitch = padded.shape.width;
        for_each_row(padded.count, job.result.shape, [&](size_t image, int y) {
            write_result(job, {first + image, 0, y, {job.result.shape.width, 1}}, padded.image(image) + y * pitch,
                         pitch);
        });
    }

private:
    template <typename Body>
    void for_each_row(size_t images, Shape shape, Body body) const {
        constexpr size_t least_for_threads = 1 << 16;
#pragma omp parallel for collapse(2) if (images * shape.pixels() >= least_for_threads) num_threads(backend_.threads())
        for (size_t image = 0; image < images; ++image)
            for (int y = 0; y < shape.height; ++y) body(image, y);
    }

    CpuBackend& backend_;
    int flag_ = 0;
};

}  // namespace

std::unique_ptr<convolution::Kernels> CpuBackend::convolution_kernels() { return std::make_unique<CpuKernels>(*this); }

}  // namespace corral::cpu
