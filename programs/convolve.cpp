#include "programs/convolve.h"

#include <fmt/core.h>

#include "convolution/non_finite.h"
#include "io/image_set.h"
#include "io/picture_writer.h"

namespace corral {
namespace {

// In the order of Border and of Method.
constexpr std::array<std::string_view, 4> border_names{"clamp", "zero", "mirror", "wrap"};
constexpr std::array<std::string_view, 3> method_names{"auto", "direct", "fft"};

}  // namespace

void ProgConvolve::defineParams() {
    addUsageLine("Convolves or correlates images with a kernel. Each result is as large as its image.");
    addParamsLine("-i <images> : An image, a stack, or a table that lists images");
    addParamsLine("--kernel <file> : One image, of any size; it is not normalised");
    addParamsLine("-o <file> : The results, as .mrc, .mrcs, .stk, .spi, .hdf or .tif; .png rounds them");
    addParamsLine("[--border <kind=clamp>] : What lies beyond an image; clamp repeats its edge");
    addParamsLine("where <kind> clamp zero mirror wrap");
    addParamsLine("[--anchor <x> <y>] : The kernel's origin, counted from 0; the default is width / 2, height / 2");
    addParamsLine("[--correlate] : Does not mirror the kernel");
    addParamsLine("[--method <kind=auto>] : auto sums directly if that is the faster");
    addParamsLine("where <kind> auto direct fft");
    addParamsLine("[--memory <MiB=8192>] : Images that need more than this, or than is free, are done in bands");
    defineDeviceParams();
    addExampleLine("Blur a stack", "-i particles.mrcs --kernel gaussian.mrc -o blurred.mrcs");
    addExampleLine("Match a template",
                   "-i micrograph.mrc --kernel 3@classes.mrcs --correlate --border zero -o scores.mrc");
}

void ProgConvolve::readParams() {
    readDeviceParams();
    options_.border = choice_named<convolution::Border>(getParam("--border"), border_names);
    options_.method = choice_named<convolution::Method>(getParam("--method"), method_names);
    options_.correlate = checkParam("--correlate");
    if (checkParam("--anchor")) {
        options_.anchor = {getIntParam("--anchor", 0), getIntParam("--anchor", 1)};
        if (options_.anchor->x != getDoubleParam("--anchor", 0) || options_.anchor->y != getDoubleParam("--anchor", 1))
            throw InputError("--anchor takes whole pixels");
    }
    memory_bytes_ = static_cast<size_t>(getIntParamAtLeast("--memory", 1)) << 20;
}

convolution::Taps ProgConvolve::prepareKernel(const ImageSource& kernels, Shape image) const {
    const std::string name = getParam("--kernel");
    if (kernels.size() != 1)
        throw InputError(fmt::format("{}: holds {} images, but a kernel is one; choose it as in {}", name,
                                     kernels.size(), kernels.name(0)));
    std::vector<float> kernel(kernels.shape().pixels());
    kernels.read(0, {kernel.data(), kernels.shape()});
    convolution::require_finite(kernel.data(), kernels.shape(), name);
    return {{kernel.data(), kernels.shape()}, image, options_};
}

void ProgConvolve::convolveInto(io::StackWriter& writer, const ImageSource& images, const convolution::Taps& taps) {
    convolution::StackConvolver convolver(devices().first(), images, taps, options_.method, memory_bytes_);
    const int height = images.shape().height;
    const bool in_bands = convolver.band_rows() < height;
    say(fmt::format("Method: {}{}, on {}", to_string(convolver.algorithm()),
                    in_bands ? fmt::format(", in bands of {} rows", convolver.band_rows()) : "",
                    devices().first().name()));

    ProgressBar bar = progressBar(images.size() * (in_bands ? height : 1), in_bands ? "rows" : "images");
    size_t done = 0;
    convolver.run([&](ImagesView<const float> results) {
        writer.append(results);
        bar.update(done += in_bands ? results.shape.height : results.count);
    });
    writer.finish();
}

void ProgConvolve::run() {
    const Stopwatch stopwatch;
    devices();
    const io::ImageSet images(getParam("-i"));
    const io::ImageSet kernels(getParam("--kernel"));
    const convolution::Taps taps = prepareKernel(kernels, images.shape());

    io::Outputs outputs;
    io::OutputFile& output = outputs.add(getParam("-o"));
    outputs.protect(images.files());
    outputs.protect(kernels.files());
    const auto writer =
        io::create_image_file(output, images.shape(), images.size(), images.stack(0).pixel_angstrom().value_or(1));
    if (io::image_format(io::extension_of(output.name())) == io::ImageFormat::png)
        warn("PNG holds whole numbers, so the result is rounded; .tif keeps it as it is");

    say(fmt::format("Images: {} of {} pixels, from {}", images.size(), to_string(images.shape()), getParam("-i")));
    say(fmt::format("Kernel: {} pixels, from {}", to_string(kernels.shape()), getParam("--kernel")));
    convolveInto(*writer, images, taps);
    outputs.commit();
    say(fmt::format("Wrote {} after {:.2f} s", output.name(), stopwatch.seconds()));
}

}  // namespace corral
