#include "io/picture.h"

#include <gmock/gmock.h>
#include <png.h>
#include <tiffio.h>

#include <array>

#include "tests/support/files.h"

namespace corral::testing {
namespace {

using ::testing::HasSubstr;

constexpr Shape shape{37, 21};

template <typename T>
std::vector<T> ramp(size_t count, int step) {
    std::vector<T> values(count);
    for (size_t i = 0; i < count; ++i) values[i] = static_cast<T>(i * step);
    return values;
}

template <typename T>
std::vector<float> means(const std::vector<T>& samples, size_t channels, size_t colours) {
    std::vector<float> grey(samples.size() / channels);
    for (size_t i = 0; i < grey.size(); ++i) {
        for (size_t c = 0; c < colours; ++c) grey[i] += samples[i * channels + c];
        grey[i] /= colours;
    }
    return grey;
}

struct Page {
    int meaning = PHOTOMETRIC_MINISBLACK;
    int channels = 1;
    int compression = COMPRESSION_NONE;
    bool tiled = false;
    bool planar = false;
    bool thumbnail = false;
    Shape size = shape;
};

class TiffWriter {
public:
    explicit TiffWriter(const char* path, const char* mode = "w") : tiff_(TIFFOpen(path, mode), TIFFClose) {}

    template <typename T>
    void add(const std::vector<T>& samples, const Page& page = {}) {
        TIFF* tiff = tiff_.get();
        describe(page, 8 * sizeof(T), std::is_floating_point_v<T> ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
        const int across = page.tiled ? 16 : page.size.width;
        const int planes = page.planar ? page.channels : 1;
        const int together = page.channels / planes;
        int number = 0;
        for (int plane = 0; plane < planes; ++plane)
            for (int top = 0; top < page.size.height; top += 16)
                for (int left = 0; left < page.size.width; left += across) {
                    std::vector<T> piece;
                    for (int y = top; y < top + 16 && (page.tiled || y < page.size.height); ++y)
                        for (int i = 0; i < across * together; ++i)
                            piece.push_back(
                                samples[((y * page.size.width + left) * page.channels + i * planes + plane) %
                                        samples.size()]);
                    (page.tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(tiff, number++, piece.data(),
                                                                                piece.size() * sizeof(T));
                }
        TIFFWriteDirectory(tiff);
    }

private:
    void describe(const Page& page, int bits, int format) {
        const auto set = [&](int tag, auto... values) { TIFFSetField(tiff_.get(), tag, values...); };
        set(TIFFTAG_SUBFILETYPE, page.thumbnail ? FILETYPE_REDUCEDIMAGE : 0);
        set(TIFFTAG_IMAGEWIDTH, page.size.width);
        set(TIFFTAG_IMAGELENGTH, page.size.height);
        set(TIFFTAG_BITSPERSAMPLE, bits);
        set(TIFFTAG_SAMPLEFORMAT, format);
        set(TIFFTAG_SAMPLESPERPIXEL, page.channels);
        set(TIFFTAG_PHOTOMETRIC, page.meaning);
        set(TIFFTAG_COMPRESSION, page.compression);
        set(TIFFTAG_PLANARCONFIG, page.planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
        set(page.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, 16);
        if (page.tiled) set(TIFFTAG_TILEWIDTH, 16);
        std::array<uint16_t, 256> descending;
        for (int i = 0; i < 256; ++i) descending[i] = (255 - i) * 257;
        if (page.meaning == PHOTOMETRIC_PALETTE)
            set(TIFFTAG_COLORMAP, descending.data(), descending.data(), descending.data());
    }

    std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_;
};

TEST(Tiff, KeepsTheFullDepthInEitherByteOrder) {
    const ScratchFolder folder;
    const auto deep = ramp<uint16_t>(shape.pixels(), 83);
    for (const char* mode : {"wl", "wb", "w8"}) {
        TiffWriter("a.tif", mode).add(deep, {.compression = COMPRESSION_LZW});
        EXPECT_EQ(read_images("a.tif"), means(deep, 1, 1)) << mode;
    }
    const auto real = ramp<float>(shape.pixels(), 1001);
    TiffWriter("b.TIFF").add(real, {.compression = COMPRESSION_ADOBE_DEFLATE});
    EXPECT_EQ(read_images("b.TIFF"), real);
}

TEST(Tiff, AveragesColoursInStripsTilesAndPlanes) {
    const ScratchFolder folder;
    const auto samples = ramp<uint16_t>(3 * shape.pixels(), 977);
    for (const bool tiled : {false, true})
        for (const bool planar : {false, true}) {
            TiffWriter("a.tif").add(samples,
                                    {.meaning = PHOTOMETRIC_RGB, .channels = 3, .tiled = tiled, .planar = planar});
            EXPECT_EQ(read_images("a.tif"), means(samples, 3, 3)) << tiled << planar;
        }
}

TEST(Tiff, AppliesAPaletteOrAnInvertedScale) {
    const ScratchFolder folder;
    const auto stored = ramp<uint8_t>(shape.pixels(), 7);
    std::vector<float> shown;
    for (const uint8_t value : stored) shown.push_back(255 - value);
    for (const int meaning : {PHOTOMETRIC_PALETTE, PHOTOMETRIC_MINISWHITE}) {
        TiffWriter("a.tif").add(stored, {.meaning = meaning});
        EXPECT_EQ(read_images("a.tif"), shown) << meaning;
    }
}

TEST(Tiff, PagesAreAStackWithoutItsThumbnails) {
    const ScratchFolder folder;
    const auto second = ramp<uint8_t>(shape.pixels(), 5);
    {
        TiffWriter writer("a.tif");
        writer.add(ramp<uint8_t>(shape.pixels(), 3));
        writer.add(second, {.thumbnail = true, .size = {4, 4}});
        writer.add(second);
    }
    EXPECT_EQ(io::open_stack("a.tif")->size(), 2);
    EXPECT_EQ(read_images("2@a.tif"), means(second, 1, 1));
    TiffWriter("a.tif", "a").add(second, {.size = {4, 4}});
    EXPECT_THAT(refusal([] { io::open_stack("a.tif"); }), HasSubstr("page 3 is 4 x 4"));
}

TEST(Png, ReadsBackGreyAndColour) {
    const ScratchFolder folder;
    for (const size_t channels : {1, 3}) {
        const auto samples = ramp<uint8_t>(channels * shape.pixels(), 11);
        io::Outputs outputs;
        io::write_png(outputs.add("a.png"), shape, samples);
        outputs.commit();
        EXPECT_EQ(read_images("a.png"), means(samples, channels, channels));
    }
}

TEST(Png, KeepsSixteenBits) {
    const ScratchFolder folder;
    const auto deep = ramp<uint16_t>(shape.pixels(), 83);
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = shape.width;
    image.height = shape.height;
    image.format = PNG_FORMAT_LINEAR_Y;
    ASSERT_TRUE(png_image_write_to_file(&image, "a.png", 0, deep.data(), 0, nullptr));
    EXPECT_EQ(read_images("a.png"), means(deep, 1, 1));
}

TEST(Pictures, DamagedFilesAreRefusedByName) {
    const ScratchFolder folder;
    const auto samples = ramp<uint8_t>(shape.pixels(), 11);
    TiffWriter("a.tif").add(samples);
    io::Outputs outputs;
    io::write_png(outputs.add("a.png"), shape, samples);
    outputs.commit();
    for (const std::string name : {"a.tif", "a.png"}) {
        const std::string whole = read_file(name);
        for (const std::string& damaged : {whole.substr(0, whole.size() / 2), std::string(), std::string(2000, 'x')}) {
            write_file(name, damaged);
            EXPECT_THAT(refusal([&] { read_images(name); }), HasSubstr(name));
        }
    }
}

}  // namespace
}  // namespace corral::testing
