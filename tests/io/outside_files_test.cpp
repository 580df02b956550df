// Files written by other programs, which are not part of this repository.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <numeric>

#include "io/particle_metadata.h"
#include "io/table_file.h"
#include "tests/support/files.h"

namespace corral::io {
namespace {

using OutsideFiles = testing::OutsideDataTest;

double mean_of(const ImageSource& images, size_t index) {
    const std::vector<float> pixels = testing::read_images(images, index, 1);
    return std::accumulate(pixels.begin(), pixels.end(), 0.0) / static_cast<double>(pixels.size());
}

TEST_F(OutsideFiles, StacksHaveTheSizesAndMeansThatOtherReadersFind) {
    std::ifstream expected(data("formats/EXPECTED.tsv"));
    std::string file;
    std::getline(expected, file);
    size_t checked = 0;
    size_t count = 0;
    Shape shape;
    std::string type;
    for (double first = 0, last = 0; expected >> file >> count >> shape.height >> shape.width >> type >> first >> last;
         ++checked) {
        SCOPED_TRACE(file);
        const ImageSet images(data("formats/" + file));
        ASSERT_EQ(images.size(), count);
        EXPECT_EQ(images.shape(), shape);
        EXPECT_NEAR(mean_of(images, 0), first, 1e-6 * std::abs(first) + 1e-7);
        EXPECT_NEAR(mean_of(images, count - 1), last, 1e-6 * std::abs(last) + 1e-7);
    }
    EXPECT_GE(checked, 22U);
}

TEST_F(OutsideFiles, EveryBlockOfEveryTableReads) {
    size_t rows = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(data("formats"))) {
        if (!entry.is_regular_file() || !is_table_file(entry.path())) continue;
        if (entry.path().filename() == "experimental_images.xmd") {
            // Its first row has a stray value in the middle, which Xmipp reads into the wrong columns.
            EXPECT_THAT(testing::refusal([&] { read_table(entry.path()); }),
                        ::testing::HasSubstr("line 14: has 10 values for 9 columns"));
            continue;
        }
        const TableFile file = TableFile::read(entry.path());
        for (size_t i = 0; i < file.block_names().size(); ++i) rows += file.block(i).size();
    }
    EXPECT_GT(rows, 500U);
    const Table quoted = read_table(data("formats/star/starfile_loop_double_quote.star"));
    EXPECT_EQ(quoted.text(0, 1), "quote string");
    EXPECT_EQ(quoted.text(0, 3), "");
    EXPECT_EQ(ImageSet(data("formats/doc_sel/all-1z5s-projections.sel")).size(), 3U);
}

TEST_F(OutsideFiles, RelionParticlesBringTheirCtfs) {
    const ImageSet particles(data("betagal/particles.star"));
    ASSERT_EQ(particles.size(), 920U);
    const Ctf ctf = read_ctfs(particles).at(0);
    EXPECT_FLOAT_EQ(ctf.defocus_v_angstrom, 35846.543F);
    EXPECT_FLOAT_EQ(ctf.voltage_kv, 200);
    EXPECT_FLOAT_EQ(ctf.pixel_angstrom, 3.54F);
}

}  // namespace
}  // namespace corral::io
