#include <fmt/core.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "io/file.h"
#include "tests/programs/align_program.h"

namespace corral::testing {
namespace {
using ::testing::HasSubstr;

void expect_same_averages(const std::string& first, const std::string& second) {
    EXPECT_THAT(read_images(first), ::testing::Pointwise(::testing::FloatNear(1e-4F), read_images(second)));
}

class LongRun : public AlignProgram {
protected:
    static constexpr const char* checkpoint = "out.xmd.checkpoint";

    /// Repeats the particles until the job takes many batches.
    void lengthen() {
        simulate({.shape = {32, 32}, .particles = 100, .references = 12, .snr = 0.2});
        std::string table = "data_\nloop_\n_image\n";
        for (int row = 0; row < (GetParam() == "cuda" ? 200'000 : 2000); ++row)
            table += fmt::format("{}@particles.mrcs\n", row * 31 % 97 + 1);
        write_file("particles.xmd", table);
    }

    void kill_after_a_checkpoint() const {
        const Process process(words_of(program() + usual_files + "--thr 2 --checkpointEvery 0.001"));
        for (int waited_ms = 0; !io::file_exists(checkpoint) && waited_ms < 60'000; ++waited_ms)
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        process.kill();
        ASSERT_EQ(process.wait().status, 128 + SIGKILL);
        ASSERT_FALSE(io::file_exists("out.xmd"));
    }
};
ON_BOTH_BACKENDS(LongRun);

TEST_P(LongRun, ResumesAfterAKillToTheSameResult) {
    lengthen();
    aligned("-i particles.xmd -r gallery.xmd -o whole.xmd --resume", "whole.xmd");
    kill_after_a_checkpoint();
    const Finished finished = run(std::string(usual_files) + "--resume");
    EXPECT_THAT(finished.out, HasSubstr("Resuming from")) << finished;
    EXPECT_TRUE(read_file("out.xmd") == read_file("whole.xmd"));
    EXPECT_FALSE(io::file_exists(checkpoint));
}

TEST_P(LongRun, RefusesToResumeAnotherJob) {
    lengthen();
    kill_after_a_checkpoint();
    const std::string resume = std::string(usual_files) + "--resume ";
    expect_refusal(resume + "--maxShift 3", "flags or the backend have changed");
    expect_refusal("-i particles.xmd -r particles.mrcs -o out.xmd --resume", "the references have changed");
    std::filesystem::last_write_time("particles.mrcs",
                                     std::filesystem::last_write_time("particles.mrcs") - std::chrono::hours(1));
    expect_refusal(resume, "the particles have changed");

    const Finished afresh = run(usual_files);
    EXPECT_EQ(afresh.status, 0);
    EXPECT_THAT(afresh.err, HasSubstr("--resume would continue"));
}

TEST_P(LongRun, DoesNotDependOnThreadsOrDevices) {
    simulate({.shape = {40, 40}, .particles = 300, .references = 20, .snr = 0.1, .ctf = true});
    const std::string job = "-i particles.xmd -r gallery.xmd --keepBestN 3 ";
    aligned(job + "-o one.xmd --oUpdatedRefs one_classes --thr 1", "one.xmd");
    aligned(job + "-o many.xmd --oUpdatedRefs many_classes --thr 5 --dev 0 0 0", "many.xmd");
    EXPECT_TRUE(read_file("one.xmd") == read_file("many.xmd"));
    expect_same_averages("one_classes.stk", "many_classes.stk");
}

class UnderMpi : public LongRun {
protected:
    void SetUp() override {
        if (!io::file_exists(executable()) || !is_on_path("mpirun")) GTEST_SKIP() << "no MPI";
        LongRun::SetUp();
    }

    static std::string executable() { return programs_folder() + "/xmipp_mpi_align_significant"; }
    static std::string ranks(int count, const std::string& arguments) {
        return fmt::format("-n {} '{}' --backend {} {}", count, executable(), GetParam(), arguments);
    }
    static Finished mpirun(const std::string& arguments) {
        return run_program("timeout 120 mpirun " + arguments,
                           {.environment = {"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                                            "OMPI_MCA_rmaps_base_oversubscribe=1",
                                            "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
                                            "OMPI_MCA_btl_tcp_if_include=lo", "OMPI_MCA_oob_tcp_if_include=lo"}});
    }
};
ON_BOTH_BACKENDS(UnderMpi);

TEST_P(UnderMpi, AnyNumberOfRanksGivesThePlainProgramsResult) {
    simulate({.shape = {40, 40}, .particles = 101, .references = 20, .snr = 0.1, .ctf = true});
    const std::string job = "-i particles.xmd -r gallery.xmd --keepBestN 2 ";
    aligned(job + "-o plain.xmd --oUpdatedRefs plain_classes", "plain.xmd");
    for (const int count : {1, 2, 3}) {
        const Finished finished =
            mpirun(ranks(count, job + fmt::format("-o {0}.xmd --oUpdatedRefs classes{0}", count)));
        ASSERT_EQ(finished.status, 0) << finished;
        EXPECT_EQ(finished.out.find("Particles:"), finished.out.rfind("Particles:"));
        EXPECT_THAT(finished.out, HasSubstr("\n[##############################] 101 of 101 particles"));
        EXPECT_TRUE(read_file(fmt::format("{}.xmd", count)) == read_file("plain.xmd")) << count;
        expect_same_averages(fmt::format("classes{}.stk", count), "plain_classes.stk");
    }
}

TEST_P(UnderMpi, RanksMayOutnumberParticles) {
    simulate({.shape = {32, 32}, .particles = 2, .references = 12, .snr = 2});
    ASSERT_EQ(mpirun(ranks(3, std::string(usual_files) + "--oUpdatedRefs classes")).status, 0);
    expect_true_poses(io::read_table("out.xmd"));
}

TEST_P(UnderMpi, ResumesWhatAnotherNumberOfRanksBegan) {
    lengthen();
    aligned("-i particles.xmd -r gallery.xmd -o whole.xmd", "whole.xmd");
    kill_after_a_checkpoint();
    const Finished finished = mpirun(ranks(2, std::string(usual_files) + "--resume --checkpointEvery 0.02"));
    EXPECT_THAT(finished.out, HasSubstr("Resuming from")) << finished;
    EXPECT_TRUE(read_file("out.xmd") == read_file("whole.xmd"));
}

TEST_P(UnderMpi, OneFailingRankEndsTheJobWithItsMessage) {
    const std::vector<std::string> before = folder.files();
    const Finished finished =
        mpirun(ranks(2, usual_files) + " : " + ranks(1, "-i unreachable.xmd -r gallery.xmd -o out.xmd"));
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, HasSubstr("error: unreachable.xmd"));
    EXPECT_EQ(folder.files(), before);
}

TEST_P(UnderMpi, AnErrorOfEveryRankIsToldOnce) {
    const Finished finished = mpirun(ranks(2, "-i absent.xmd -r gallery.xmd -o out.xmd"));
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, HasSubstr("error: absent.xmd"));
    EXPECT_EQ(finished.err.find("error: absent.xmd"), finished.err.rfind("error: absent.xmd"));
}

}  // namespace
}  // namespace corral::testing
