#include "io/stack_writer.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "core/error.h"
#include "io/hdf5_stack.h"
#include "io/stack_layout.h"

namespace corral::io {
namespace {

class MrcWriter final : public StackWriter {
public:
    MrcWriter(const File& file, Shape shape, double pixel_angstrom)
        : file_(file), shape_(shape), pixel_angstrom_(pixel_angstrom) {}

    void append(ImagesView<const float> images) override {
        file_.write(header_bytes + pixels_ * sizeof(float), images.data, images.size() * sizeof(float));
        pixels_ += images.size();
        gather_statistics(images.data, images.size());
    }

    void finish() override {
        const auto pixels = static_cast<double>(pixels_);
        const double mean = sum_ / pixels;
        const double deviation = std::sqrt(std::max(0.0, sum_of_squares_ / pixels - mean * mean));
        const PixelStatistics statistics{minimum_, maximum_, static_cast<float>(mean), static_cast<float>(deviation)};
        file_.write(0, mrc_header(shape_, pixels_ / shape_.pixels(), pixel_angstrom_, statistics).data(), header_bytes);
    }

private:
    void gather_statistics(const float* pixels, size_t count) {
        float low = minimum_;
        float high = maximum_;
        double sum = 0;
        double squares = 0;
#pragma omp simd reduction(min : low) reduction(max : high) reduction(+ : sum, squares)
        for (size_t i = 0; i < count; ++i) {
            low = pixels[i] < low ? pixels[i] : low;
            high = pixels[i] > high ? pixels[i] : high;
            sum += pixels[i];
            squares += static_cast<double>(pixels[i]) * pixels[i];
        }
        minimum_ = low;
        maximum_ = high;
        sum_ += sum;
        sum_of_squares_ += squares;
    }

    const File& file_;
    Shape shape_;
    double pixel_angstrom_;
    size_t pixels_ = 0;
    float minimum_ = std::numeric_limits<float>::max();
    float maximum_ = std::numeric_limits<float>::lowest();
    double sum_ = 0;
    double sum_of_squares_ = 0;
};

class SpiderWriter final : public StackWriter {
public:
    SpiderWriter(const File& file, Shape shape, size_t count) : file_(file), shape_(shape), count_(count) {
        if (count > size_t{1} << std::numeric_limits<float>::digits)
            throw InputError(fmt::format("{}: a Spider stack cannot count {} images; use .mrcs", file.name(), count));
        write(spider_header(shape, count, 0));
    }

    void append(ImagesView<const float> images) override {
        for (size_t i = 0; i < images.count; ++i) {
            std::vector<float> record;
            if (rows_ % shape_.height == 0) record = spider_header(shape_, count_, rows_ / shape_.height + 1);
            rows_ += images.shape.height;
            record.insert(record.end(), images.image(i), images.image(i + 1));
            write(record);
        }
    }

    void finish() override {}

private:
    void write(const std::vector<float>& words) {
        file_.write(size_, words.data(), words.size() * sizeof(float));
        size_ += words.size() * sizeof(float);
    }

    const File& file_;
    Shape shape_;
    size_t count_;
    size_t rows_ = 0;
    uint64_t size_ = 0;
};

}  // namespace

ImageFormat output_stack_format(const std::string& path) {
    const auto format = image_format(extension_of(path));
    if (format && format != ImageFormat::tiff && format != ImageFormat::png) return *format;
    throw InputError(fmt::format("{}: this output is a stack; end its name in .mrcs, .stk or .hdf", path));
}

std::unique_ptr<StackWriter> create_stack(OutputFile& output, Shape shape, size_t count, double pixel_angstrom) {
    const ImageFormat format = output_stack_format(output.name());
    if (format == ImageFormat::hdf5) return create_hdf5_stack(output, shape, count, pixel_angstrom);
    if (format == ImageFormat::mrc) return std::make_unique<MrcWriter>(output.file(), shape, pixel_angstrom);
    return std::make_unique<SpiderWriter>(output.file(), shape, count);
}

void write_stack(OutputFile& output, ImagesView<const float> images, double pixel_angstrom) {
    const auto writer = create_stack(output, images.shape, images.count, pixel_angstrom);
    writer->append(images);
    writer->finish();
}

}  // namespace corral::io
