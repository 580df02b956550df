#include <gmock/gmock.h>
#include <hdf5.h>

#include <filesystem>
#include <fstream>
#include <numeric>

#include "io/stack.h"
#include "tests/support/files.h"
#include "tests/support/mrc_file.h"
#include "tests/support/properties.h"

namespace corral::io {
namespace {

using ::testing::HasSubstr;
using testing::MrcFile;
using testing::read_images;
using testing::refusal;
using testing::write_file;

class Stacks : public ::testing::Test {
protected:
    Stacks() {
        for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<float>(i * 7 % 16);
    }

    ImagesView<const float> images() const { return {pixels.data(), shape, 3}; }

    /// In one piece, or compressed in chunks that cut across images.
    void add_hdf5_dataset(const char* path, const char* name, hid_t type, bool compressed) const {
        const hid_t file = std::filesystem::exists(path) ? H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT)
                                                         : H5Fcreate(path, H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
        const std::array<hsize_t, 3> extent{3, 5, 6};
        const std::array<hsize_t, 3> chunk{2, 2, 4};
        const hid_t space = H5Screate_simple(3, extent.data(), nullptr);
        const hid_t options = H5Pcreate(H5P_DATASET_CREATE);
        if (compressed) {
            H5Pset_chunk(options, 3, chunk.data());
            H5Pset_deflate(options, 4);
        }
        const hid_t dataset = H5Dcreate2(file, name, type, space, H5P_DEFAULT, options, H5P_DEFAULT);
        H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, pixels.data());
        for (const hid_t id : {dataset, options, space, file}) H5Idec_ref(id);
    }

    const testing::ScratchFolder folder;
    const Shape shape{6, 5};
    std::vector<float> pixels = std::vector<float>(90);
};

TEST_F(Stacks, EveryRealMrcModeReadsInBothByteOrders) {
    for (const int mode : {0, 1, 2, 6, 12, 101}) {
        for (const bool big_endian : {false, true}) {
            write_file("a.mrcs", MrcFile{mode, big_endian, big_endian ? 0 : 93}.bytes(images()));
            EXPECT_EQ(read_images("a.mrcs"), pixels) << mode << ' ' << big_endian;
        }
    }
}

TEST_F(Stacks, SignsFollowTheMode) {
    for (const auto& [mode, value] : {std::pair{0, -100.0F}, {1, -30000.0F}, {6, 60000.0F}, {12, -0.3125F}}) {
        pixels[4] = value;
        write_file("a.mrcs", MrcFile{mode}.bytes(images()));
        EXPECT_EQ(read_images("a.mrcs")[4], value);
    }
}

TEST_F(Stacks, NamesChooseTheImageAndTheFormat) {
    const std::vector<float> second(pixels.begin() + 30, pixels.begin() + 60);
    for (const char* path : {"a.mrc", "A.MRCS", "a.data"}) write_file(path, MrcFile{}.bytes(images()));
    for (const char* name : {"2@a.mrc", "0000002@A.MRCS", "2@a.data:mrcs", "2@a.data#6,5,3,1024,float"})
        EXPECT_EQ(read_images(name), second) << name;
}

TEST_F(Stacks, AnyHdf5DatasetOfImagesIsAStack) {
    add_hdf5_dataset("a.h5", "first", H5T_STD_I16BE, true);
    EXPECT_EQ(read_images("a.h5"), pixels);
    add_hdf5_dataset("a.h5", "second", H5T_IEEE_F32LE, false);
    EXPECT_THAT(refusal([] { read_images("a.h5"); }), HasSubstr("name one, as in /first@a.h5"));
    EXPECT_EQ(read_images("/second@a.h5"), pixels);
    EXPECT_EQ(read_images("3,second@a.h5"), std::vector<float>(pixels.begin() + 60, pixels.end()));
}

TEST_F(Stacks, Hdf5NumbersOfAnyTypeRead) {
    for (const hid_t type : {H5T_STD_I8LE, H5T_STD_U8BE, H5T_STD_I16BE, H5T_STD_U16LE, H5T_STD_I32BE, H5T_STD_U32LE,
                             H5T_STD_I64LE, H5T_STD_U64BE, H5T_IEEE_F32BE, H5T_IEEE_F64BE, H5T_IEEE_F64LE}) {
        pixels[4] = H5Tget_class(type) == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_NONE ? 200 : -100;
        std::filesystem::remove("a.h5");
        add_hdf5_dataset("a.h5", "plain", type, false);
        add_hdf5_dataset("a.h5", "packed", type, true);
        for (const char* name : {"plain@a.h5", "packed@a.h5"}) EXPECT_EQ(read_images(name), pixels) << name << type;
    }
}

TEST_F(Stacks, WhatIsWrittenReadsBack) {
    testing::expect_property(
        [] {
            const std::string path = *rc::gen::element<std::string>("a.mrcs", "a.stk", "a.hdf");
            const Shape size{*rc::gen::inRange(1, 300), *rc::gen::inRange(1, 9)};
            const size_t count = *rc::gen::inRange(1, 5);
            std::vector<float> values(count * size.pixels());
            std::iota(values.begin(), values.end(), -7.25F);
            testing::write_images(path, {values.data(), size, count});

            const auto stack = open_stack(path);
            RC_ASSERT(stack->shape() == size && stack->size() == count);
            RC_ASSERT(read_images(*stack, 0, count) == values);
            std::vector<float> last_line(size.width);
            stack->read_line(count - 1, size.height - 1, last_line.data());
            RC_ASSERT(std::equal(last_line.rbegin(), last_line.rend(), values.rbegin()));
        },
        60);
}

TEST_F(Stacks, TheLastImagesOfAFileBeyond4GiBAreRead) {
    constexpr int count = 40'000'000;
    std::ofstream file("large.mrcs", std::ios::binary);
    file << MrcFile{}.header(shape, count);
    file.seekp(static_cast<std::streamoff>(1024 + (count - 3) * shape.pixels() * sizeof(float)));
    file << MrcFile{}.pixels(images()) << std::flush;
    ASSERT_GT(std::filesystem::file_size("large.mrcs"), size_t{4} << 30);
    EXPECT_EQ(read_images(*open_stack("large.mrcs"), count - 3, 3), pixels);
}

TEST_F(Stacks, DamagedFilesAreRefusedWhenOpened) {
    const std::string whole = MrcFile{}.bytes(images());
    testing::write_images("whole.stk", images());
    testing::write_images("whole.hdf", images());
    const std::string prose(2000, 'a');
    struct Case {
        const char* path;
        std::string bytes;
        const char* message;
    };
    for (const Case& bad : std::initializer_list<Case>{
             {"a.mrcs", whole.substr(0, whole.size() - 1), "a.mrcs: is truncated"},
             {"a.mrcs", "", "too short"},
             {"a.mrcs", prose, "is not an MRC file"},
             {"a.mrcs", MrcFile{}.header({2'000'000'000, 5}, 3), "the limits are"},
             {"a.mrcs", MrcFile{}.header({6, -5}, 3), "the limits are"},
             {"a.mrcs", MrcFile{}.header({30000, 30000}, 90'000'000), "is truncated"},
             {"a.mrcs", MrcFile{4}.header(shape, 3), "complex numbers"},
             {"a.stk", testing::read_file("whole.stk").substr(0, 3000), "is truncated"},
             {"a.stk", whole, "is not a Spider file"},
             {"a.hdf", prose, "cannot read it as HDF5"},
             {"a.hdf", testing::read_file("whole.hdf").substr(0, 3000), "truncated"},
             {"a.dm4", whole, ".dm4 files are not supported"},
         }) {
        write_file(bad.path, bad.bytes);
        EXPECT_THAT(refusal([&] { open_stack(bad.path); }), HasSubstr(bad.message));
    }
}

}  // namespace
}  // namespace corral::io
