#include "tests/programs/align_program.h"

namespace corral::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::HasSubstr;

const Surroundings without_gpu{.environment = {"CUDA_VISIBLE_DEVICES="}};

class AlignFlags : public AlignProgram {
protected:
    const std::string usual = usual_files;
};
ON_BOTH_BACKENDS(AlignFlags);

TEST(AlignHelp, NeedsNoGpu) {
    for (const std::string flags : {"", "--help", "-h", "-i a.xmd --help"}) {
        const Finished finished = run_program("xmipp_cuda_align_significant " + flags, without_gpu);
        EXPECT_EQ(finished.status, 0);
        EXPECT_THAT(finished.out, AllOf(HasSubstr("--keepBestN <n=1>"), HasSubstr("Examples:")));
    }
    EXPECT_THAT(run_program("xmipp_align_significant -h --mirror").out, ::testing::StartsWith("  --mirror "));
    EXPECT_EQ(run_program("xmipp_align_significant --version").out,
              "xmipp_align_significant (Corral) " CORRAL_VERSION "\n");
    EXPECT_EQ(run_program("xmipp_align_significant -i a -r b -o c --xmipp_validate_params").status, 0);
}

TEST(AlignWithoutGpu, OnlyAutoFallsBackToTheCpu) {
    const ScratchFolder folder;
    simulation::DataSet({.shape = {32, 32}, .particles = 4, .references = 3}).write(".");
    const std::string files = " -i particles.xmd -r gallery.xmd -o out.xmd";
    for (const char* command : {"xmipp_cuda_align_significant", "xmipp_align_significant --dev 0"}) {
        const Finished finished = run_program(command + files, without_gpu);
        EXPECT_EQ(finished.status, 1);
        EXPECT_THAT(finished.err, HasSubstr("use --backend cpu"));
    }
    EXPECT_THAT(folder.files(), Each(::testing::Ne("out.xmd")));
    EXPECT_THAT(run_program("xmipp_align_significant --thr 3" + files, without_gpu).out, HasSubstr("CPU, 3 threads"));
}

TEST_P(AlignFlags, BadValuesAreRefused) {
    for (const auto& [flags, message] : std::initializer_list<std::pair<const char*, const char*>>{
             {"--keepBestN 13", "gallery.xmd has only 12 references"},
             {"--keepBestN -1", "--keepBestN must be at least 0"},
             {"--keepBestN 0 --oAligned a.mrcs", "--keepBestN must be at least 1"},
             {"--keepbestn 2", "write --keepBestN"},
             {"--maxShift -2", "--maxShift must be at least 0"},
             {"--maskRadius 0", "--maskRadius must be above 0"},
             {"--maxResolution 500", "the resolution limit leaves"},
             {"--ctf maybe", "is not one of auto, none, flipped, raw"},
             {"--ctf raw", "needs a defocus in the rows of particles.xmd"},
             {"--dev first", "is not the number of a GPU"},
             {"--thr 100000", "--thr must be at most"},
         })
        expect_refusal(usual + flags, message);
}

TEST_P(AlignFlags, SwappingAndThreadsChangeNothing) {
    expect_same_matches(aligned(usual), aligned(usual + "--allowInputSwap --thr 1"));
}

TEST_P(AlignFlags, VerbosityTwoPrintsTheTimeOfEachStage) {
    const std::string out = run(usual + "-v 2").out;
    for (const char* stage : {"start-up", "read", "calibrate", "search", "weights", "write"})
        EXPECT_THAT(out, ::testing::ContainsRegex(std::string("\n  ") + stage + "[a-z ]+[0-9]+\\.[0-9]{3} s"));
}

TEST_P(AlignFlags, NoShiftExceedsTheLimit) {
    for (const double limit : {0.0, 1.5}) {
        const io::Table result = aligned(usual + "--maxShift " + std::to_string(limit));
        for (size_t row = 0; row < result.size(); ++row) {
            const Pose pose = io::read_view(result, row).pose;
            EXPECT_LE(std::hypot(pose.shift_x, pose.shift_y), limit + 1e-4);
        }
    }
}

TEST_P(AlignFlags, AMaskOrAResolutionLimitDiscardsEvidenceButKeepsThePoses) {
    const std::vector<double> whole = numbers(aligned(usual), "anglePsi");
    for (const char* flags : {"--maskRadius 11", "--maxResolution 9"}) {
        const io::Table result = aligned(usual + flags);
        expect_true_poses(result);
        EXPECT_NE(numbers(result, "anglePsi"), whole) << flags;
    }
}

TEST_P(AlignFlags, RowsMayBeRankedByWeight) {
    const std::vector<double> narrow = numbers(aligned(usual + "--keepBestN 4 --useWeightInsteadOfCC"), "weight");
    for (auto rows = narrow.begin(); rows != narrow.end(); rows += 4)
        EXPECT_TRUE(std::is_sorted(rows, rows + 4, std::greater<>()));
    EXPECT_NE(numbers(aligned(usual + "--keepBestN 4 --useWeightInsteadOfCC --angDistance 180"), "weight"), narrow);
}

TEST_P(AlignFlags, TheStateOfTheCtfIsFoundAndSaid) {
    for (const bool flipped : {false, true}) {
        simulate(
            {.shape = {48, 48}, .particles = 30, .references = 8, .snr = 1, .ctf = true, .phase_flipped = flipped});
        const std::string flag = flipped ? "--ctf flipped" : "--ctf raw";
        EXPECT_THAT(run(usual).out, HasSubstr("(" + flag + ")"));
        expect_true_poses(aligned(usual + flag));
    }
}

TEST_P(AlignFlags, ACtfWithoutAPixelSizeIsLeftOutWithAWarning) {
    write_images("particles.stk", data->particles.view());
    write_file("particles.xmd", "data_\nloop_\n_image\n_ctfDefocusU\n1@particles.stk 12000\n");
    const Finished finished = run(usual);
    EXPECT_EQ(finished.status, 0);
    EXPECT_THAT(finished.err, AllOf(HasSubstr("the CTF values are not used"), HasSubstr("give --sampling")));
    EXPECT_EQ(run(usual + "--sampling 3").err, "");
    expect_refusal(usual + "--ctf raw", "give --sampling");
    expect_refusal(usual + "--ctf none --maxResolution 20", "give --sampling");
}

class AlignOnGpus : public AlignFlags {};
INSTANTIATE_TEST_SUITE_P(Backends, AlignOnGpus, ::testing::Values("cuda"), [](const auto& p) { return p.param; });

TEST_P(AlignOnGpus, AnyListOfDevicesGivesTheCpusResult) {
    const io::Table cpu = aligned(usual + "--backend cpu");
    for (const char* devices : {"0", "0 0", "0,0,0,"}) expect_same_matches(cpu, aligned(usual + "--dev " + devices));
}

TEST_P(AlignOnGpus, AnAbsentDeviceIsRefusedWithTheChoices) {
    expect_refusal(usual + "--dev 0 63", "there is no GPU 63; choose from 0 to");
}

}  // namespace
}  // namespace corral::testing
