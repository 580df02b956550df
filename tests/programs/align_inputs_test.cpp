// What users bring as input, and what they are told when it is wrong.
#include <filesystem>
#include <limits>

#include "io/image_name.h"
#include "tests/programs/align_program.h"
#include "tests/support/mrc_file.h"

namespace corral::testing {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Not;

class AlignInputs : public AlignProgram {
protected:
    static constexpr const char* own_table = "-i own.xmd -r gallery.xmd -o out.xmd ";
    static void write_own_table(const std::string& labels_and_rows) {
        write_file("own.xmd", "data_\nloop_\n" + labels_and_rows);
    }
};
ON_BOTH_BACKENDS(AlignInputs);

TEST_P(AlignInputs, BareStacksCountReferencesFromOne) {
    const io::Table result = aligned("-i particles.mrcs -r gallery.mrcs -o out.xmd");
    ASSERT_EQ(result.size(), 16U);
    for (size_t i = 0; i < result.size(); ++i) {
        EXPECT_EQ(texts(result, "image")[i], io::image_name(i, "particles.mrcs"));
        EXPECT_EQ(numbers(result, "ref")[i], data->nearest_reference[i] + 1);
    }
}

TEST_P(AlignInputs, MixedFormatsGiveTheResultOfTheFloat32Copy) {
    write_file("half.mrcs", MrcFile{12}.bytes(data->particles.view()));
    const std::vector<float> rounded = read_images("half.mrcs");
    const ImagesView<const float> images{rounded.data(), data->particles.shape(), 16};
    write_file("swapped.mrc", MrcFile{2, true, 160}.bytes(images));
    for (const char* path : {"particles.mrcs", "copy.STK", "copy.hdf"}) write_images(path, images);
    const std::array stacks{"half.mrcs", "swapped.mrc", "copy.STK", "copy.hdf"};
    std::string rows;
    for (size_t i = 0; i < images.count; ++i) rows += io::image_name(i, stacks[i % 4]) + "\n";
    write_own_table("_image\n" + rows);
    expect_same_matches(aligned(usual_files), aligned(own_table));
}

TEST_P(AlignInputs, OrderRepeatsAndThousandsOfStacksChangeNoResult) {
    const io::Table plain = aligned(usual_files);
    constexpr size_t stacks = 2000;
    const auto particle_of = [](size_t row) { return row * 7 % 16; };
    std::string rows;
    for (size_t row = 0; row < stacks; ++row) {
        const std::string path = std::to_string(row) + "/x.mrcs";
        write_file(path, MrcFile{}.bytes(data->particles.view().slice(particle_of(row), 1)));
        rows += "1@" + path + "\n";
    }
    write_own_table("_image\n" + rows);
    const Finished finished = run(own_table, {.most_open_files = 256});
    ASSERT_EQ(finished.status, 0) << finished;
    const io::Table spread = io::read_table("out.xmd");
    ASSERT_EQ(spread.size(), stacks);
    for (size_t row = 0; row < stacks && !HasFailure(); ++row) expect_same_match(plain, particle_of(row), spread, row);
}

TEST_P(AlignInputs, ATableSavedOnWindowsAndRunFromElsewhereGivesTheSameFile) {
    aligned(usual_files);
    const std::string clean = read_file("out.xmd");
    std::string saved = "\xEF\xBB\xBF";
    for (const char c : read_file("particles.xmd"))
        saved += c == '\n' ? "\r\n\r\n" : std::string(1, c == ' ' ? '\t' : c);
    write_file("project/run/PARTICLES.XMD", saved);
    std::filesystem::rename("particles.mrcs", "project/particles.mrcs");
    aligned("-i project/run/PARTICLES.XMD -r gallery.xmd -o out.xmd");
    EXPECT_EQ(read_file("out.xmd"), clean);
}

TEST_P(AlignInputs, OddPathsAndUnknownColumnsPassThrough) {
    for (const char* path : {"my data/año.mrcs", "Ann's.mrcs", "a \"b\"c.mrcs"})
        write_images(path, data->particles.view());
    write_own_table(
        "_note\n_image\n_vector\n#not a row\n'#1' '1@my data/año.mrcs' ' 1 2 3 '\n"
        "'' \"2@Ann's.mrcs\" 1e-300\n007 '3@a \"b\"c.mrcs' _x\n");
    const io::Table input = io::read_table("own.xmd");
    const io::Table result = aligned(own_table);
    ASSERT_EQ(result.size(), 3U);
    for (const std::string& label : input.labels()) EXPECT_EQ(texts(result, label), texts(input, label));
    expect_same_matches(result, aligned("-i out.xmd -r gallery.xmd -o again.xmd", "again.xmd"));
}

TEST_P(AlignInputs, DisabledRowsAndStalePosesAreDropped) {
    write_own_table(
        "_image\n_enabled\n_psi\n_transformMatrix\n_scale\n_maxCC\n"
        "1@particles.mrcs 1 999 m 2 9\n2@gone.mrcs -1 999 m 2 9\n3@particles.mrcs 1 999 m 2 9\n");
    const io::Table result = aligned(own_table);
    EXPECT_THAT(texts(result, "image"), ::testing::ElementsAre("1@particles.mrcs", "3@particles.mrcs"));
    EXPECT_THAT(numbers(result, "imageIndex"), ::testing::ElementsAre(0, 1));
    EXPECT_THAT(numbers(result, "maxCC"), Each(::testing::Le(1)));
    for (const char* stale : {"psi", "transformMatrix", "scale"}) EXPECT_THAT(result.labels(), Each(Not(stale)));
}

TEST_P(AlignInputs, UnusableParticlesAreNamedAndDisabled) {
    const ImagesView<float> images = data->particles.view();
    images.image(1)[40] = std::numeric_limits<float>::quiet_NaN();
    images.image(5)[500] = std::numeric_limits<float>::infinity();
    std::fill_n(images.image(6), images.shape.pixels(), 3.0F);
    write_images("particles.mrcs", images);

    const Finished finished = run(std::string(usual_files) + "--oUpdatedRefs averages --oAligned aligned.mrcs -v 0");
    EXPECT_EQ(finished.out, "");
    EXPECT_THAT(finished.err, HasSubstr("000002@particles.mrcs, 000006@particles.mrcs, 000007@particles.mrcs"));
    const io::Table result = io::read_table("out.xmd");
    for (size_t i = 0; i < images.count; ++i) {
        const bool unusable = i == 1 || i == 5 || i == 6;
        EXPECT_EQ(numbers(result, "enabled").at(i), unusable ? -1 : 1);
        EXPECT_TRUE(unusable ? numbers(result, "weight")[i] == 0
                             : data->is_correct(i, io::read_view(result, i), 5, 0.5));
    }
    EXPECT_EQ(io::read_table("class[0-9]+_images@averages.xmd").size(), 13U);
    for (const char* stack : {"averages.stk", "aligned.mrcs"})
        EXPECT_TRUE(std::ranges::all_of(read_images(stack), [](float value) { return std::isfinite(value); })) << stack;
    EXPECT_EQ(aligned("-i particles.xmd -r gallery.xmd -o out.star", "particles@out.star").size(), 13U);
}

TEST_P(AlignInputs, BlankReferencesAndInvertedContrastAreReported) {
    for (float& value : std::span(data->particles.view().data, data->particles.view().size())) value = -value;
    write_images("particles.mrcs", data->particles.view());
    write_images("blank.mrcs", ImagesInMemory(data->references.shape(), 1).view());
    write_file("gallery.xmd", read_file("gallery.xmd") + "1@blank.mrcs 13 0 0\n");
    const Finished finished = run(std::string(usual_files) + "--keepBestN 13");
    EXPECT_THAT(finished.err, ::testing::AllOf(HasSubstr("inverted contrast"), HasSubstr("nothing: 1@blank.mrcs")));
    expect_true_poses(io::read_table("out.xmd"), 12);
}

TEST_P(AlignInputs, OneParticleAndOneReferenceInAnOddOblongBox) {
    simulate({.shape = {33, 40}, .particles = 1, .references = 1, .snr = 2});
    expect_true_poses(aligned(std::string(usual_files) + "--oUpdatedRefs averages"));
    EXPECT_EQ(io::ImageSet("averages.xmd").shape(), data->particles.shape());
}

TEST_P(AlignInputs, AVolumeIsNotTakenForAGallery) {
    write_images("map.mrc", {data->molecule.volume(32).data(), {32, 32}, 32});
    expect_refusal("-i particles.xmd -r map.mrc -o out.xmd", "map.mrc: looks like a volume");
    EXPECT_EQ(aligned("-i particles.xmd -r map.mrc:mrcs -o out.xmd").size(), 16U);
}

TEST_P(AlignInputs, ReferencesOfAnotherPixelSizeAreReported) {
    write_images("gallery.mrcs", data->references.view(), 1.5);
    EXPECT_THAT(run(usual_files).err, HasSubstr("pixel sizes run from 1.5 to 3 angstroms"));
}

TEST_P(AlignInputs, BadFilesAreRefusedAndTheOldResultStays) {
    write_file("out.xmd", "an earlier result");
    write_file("cut.mrcs", read_file("particles.mrcs").substr(0, 20'000));
    write_file("text.mrcs", std::string(5000, 't'));
    write_file("absurd.mrcs", MrcFile{}.header({1 << 30, 1 << 30}, 1 << 30));
    write_images("larger.mrcs", ImagesInMemory({48, 48}, 2).view());
    for (const auto& [row, message] : std::initializer_list<std::pair<std::string, const char*>>{
             {"2@particles.mrcs", "own.xmd, line 6: has 1 value for 2 columns"},
             {"0@particles.mrcs 2", "line 6: 0@particles.mrcs: images are numbered from 1"},
             {"17@particles.mrcs 2", "line 6: there is no image 17"},
             {"1@cut.mrcs 2", "cut.mrcs: is truncated"},
             {"1@text.mrcs 2", "text.mrcs: is not an MRC file"},
             {"1@absurd.mrcs 2", "absurd.mrcs: claims"},
             {"1@larger.mrcs 2", "larger.mrcs are 48 x 48"},
             {"1@absent.mrcs 2", "cannot find absent.mrcs; tried"},
         }) {
        write_own_table("_image\n_itemId\n1@particles.mrcs 1\n" + row);
        expect_refusal(own_table, message);
    }
    expect_refusal("-i particles.xmd -r larger.mrcs -o out.xmd", "the references of larger.mrcs are 48 x 48");
    expect_refusal("-i larger.mrcs -r larger.mrcs -o out.xmd", "every reference is blank");
    expect_refusal("-i absent.xmd -r gallery.xmd -o out.xmd", "absent.xmd: cannot open");
    expect_refusal("-i other@particles.xmd -r gallery.xmd -o out.xmd", "has no block other");
}

}  // namespace
}  // namespace corral::testing
