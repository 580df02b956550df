#include "convolution/stack_convolver.h"

#include <fmt/core.h>

#include <future>

#include "convolution/non_finite.h"
#include "core/parallel.h"

namespace corral::convolution {
namespace {

/// An input, two results, the device's copies, and what the transforms work in.
constexpr size_t bytes_per_pixel = 12 * sizeof(float);
/// Enough to fill a GPU, and few enough that writing overlaps the rest.
constexpr size_t batch_pixels = size_t{4} << 20;
constexpr size_t pixels_per_read = size_t{1} << 18;

}  // namespace

StackConvolver::Piece StackConvolver::largest_piece(const ImageSource& images, Shape taps, size_t memory_bytes) {
    const auto [width, height] = images.shape();
    const size_t row_bytes = bytes_per_pixel * (width + taps.width - 1);
    const size_t padded_rows = memory_bytes / row_bytes;
    const int extra_rows = taps.height - 1;
    if (padded_rows <= static_cast<size_t>(extra_rows))
        throw OutOfDeviceMemory(
            fmt::format("convolving images of {} with this kernel needs {} MiB of memory, and there are {}",
                        corral::to_string(images.shape()), (row_bytes * taps.height >> 20) + 1, memory_bytes >> 20));
    const size_t whole_images = padded_rows / (height + extra_rows);
    if (whole_images == 0) {
        const int bands = divide_rounding_up(height, static_cast<int>(padded_rows) - extra_rows);
        return {{width, divide_rounding_up(height, bands)}, 1, extra_rows};
    }
    const size_t batch = divide_rounding_up(batch_pixels, images.shape().pixels());
    return {images.shape(), std::min({whole_images, batch, images.size()}), 0};
}

StackConvolver::StackConvolver(Backend& backend, const ImageSource& images, const Taps& taps, Method method,
                               size_t memory_bytes)
    : backend_(backend),
      images_(images),
      down_(images.shape().height, taps.anchor.y, taps.border),
      piece_(largest_piece(images, taps.shape, std::min(memory_bytes, backend.free_bytes()))),
      convolver_(backend, taps, piece_.shape, method),
      host_input_(backend, piece_.count * piece_.shape.width * (piece_.shape.height + piece_.extra_rows),
                  Memory::staging) {
    if (backend.shares_host_memory()) return;
    device_input_ = Buffer<float>(backend, host_input_.size());
    device_result_ = Buffer<float>(backend, piece_.count * piece_.shape.pixels());
}

void StackConvolver::run(const Sink& sink) {
    const auto [width, height] = images_.shape();
    std::array<Buffer<float>, 2> results;
    std::future<void> written;
    for (size_t image = 0; image < images_.size(); image += piece_.count)
        for (int top = 0; top < height; top += band_rows()) {
            if (results[0].size() == 0)
                results[0] = Buffer<float>(backend_, piece_.count * piece_.shape.pixels(), Memory::staging);
            const ImagesView<float> result{results[0].data(),
                                           {width, std::min(band_rows(), height - top)},
                                           std::min(piece_.count, images_.size() - image)};
            convolve_piece(image, top, result);
            if (written.valid()) written.get();
            written = std::async(std::launch::async, std::cref(sink), result);
            std::swap(results[0], results[1]);
        }
    if (written.valid()) written.get();
}

void StackConvolver::read_band(size_t image, int top, ImagesView<float> band) const {
    const int width = band.shape.width;
    const int rows = band.shape.height;
    for (int y = 0, run = 0; y < rows; y += run) {
        float* pixels = band.data + static_cast<size_t>(y) * width;
        const int line = down_.pixel(top + y);
        const auto length_of_run = [&](int step) {
            int length = 1;
            while (y + length < rows && line + length * step >= 0 &&
                   down_.pixel(top + y + length) == line + length * step)
                ++length;
            return length;
        };
        if (line < 0) {
            run = 1;
            std::fill_n(pixels, width, 0.0F);
            continue;
        }
        // Rows that follow, repeat or mirror each other are read at one go: some formats decode an image for each read.
        const int step = std::max({1, 0, -1}, [&](int a, int b) { return length_of_run(a) < length_of_run(b); });
        run = length_of_run(step);
        const auto row = [&](ptrdiff_t index) { return pixels + index * width; };
        images_.read_lines(image, step < 0 ? line - run + 1 : line, step == 0 ? 1 : run, pixels);
        for (int i = 1; step == 0 && i < run; ++i) std::copy_n(pixels, width, row(i));
        for (int i = 0; step < 0 && i < run / 2; ++i) std::swap_ranges(row(i), row(i + 1), row(run - 1 - i));
    }
}

void StackConvolver::convolve_piece(size_t image, int top, ImagesView<float> result) {
    ImagesView<float> input{
        host_input_.data(), {result.shape.width, result.shape.height + piece_.extra_rows}, result.count};
    if (in_bands())
        read_band(image, top, input);
    else
        parallel_ranges(
            input.count, divide_rounding_up(pixels_per_read, input.shape.pixels()),
            [&](size_t first, size_t last) { images_.read(image + first, input.slice(first, last - first)); });

    ImagesView<float> computed = result;
    if (!backend_.shares_host_memory()) {
        device_input_.upload({input.data, input.size()});
        input.data = device_input_.data();
        computed.data = device_result_.data();
    }
    try {
        in_bands() ? convolver_.apply_to_band(input, computed) : convolver_.apply(input, computed);
    } catch (const NonFinitePixel& error) {
        NonFinitePixel::Place place = error.place();
        place.image += image;
        if (in_bands()) place.y = down_.pixel(top + place.y);
        throw NonFinitePixel(images_.name(place.image), place);
    }
    if (computed.data != result.data) backend_.copy(result.data, computed.data, result.size() * sizeof(float));
    backend_.wait();
}

}  // namespace corral::convolution
