#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/files.h"
#include "tests/support/process.h"

namespace corral::testing {
namespace {

using ::testing::HasSubstr;

class LinkXmipp : public ::testing::Test {
protected:
    LinkXmipp() {
        for (const std::string& file : originals) write_file(file, "Xmipp's own");
    }

    const ScratchFolder folder;
    const std::vector<std::string> originals{"xmipp/bin/xmipp_cuda_align_significant", "xmipp/bin/xmipp_other",
                                             "xmipp/lib/libXmipp.so", "xmipp/xmippEnv.json"};
};

TEST_F(LinkXmipp, OnlyTheAlignersChange) {
    const Finished finished = run_program("corral_link_xmipp -i xmipp -o 'new home'");
    EXPECT_THAT(finished.out, HasSubstr("XMIPP_HOME = " + std::filesystem::canonical("new home").string() + "\n"));
    for (const std::string& file : originals) EXPECT_EQ(read_file(file), "Xmipp's own");
    for (const std::string file : {"bin/xmipp_other", "lib/libXmipp.so", "xmippEnv.json"})
        EXPECT_EQ(read_file("new home/" + file), "Xmipp's own");
    // Scipion runs the bare name through a shell, with the home's bin first on the PATH.
    EXPECT_THAT(run_program("/bin/sh -c 'xmipp_cuda_align_significant --version'",
                            {.environment = {"PATH=" + folder.path() + "/new home/bin"}})
                    .out,
                HasSubstr("(Corral)"));
}

TEST_F(LinkXmipp, NothingThatExistsIsTouched) {
    for (const auto& [flags, message] : {std::pair{"-i xmipp -o xmipp", "exists already"},
                                         {"-i xmipp -o xmipp/bin/new", "is inside the original"},
                                         {"-i xmipp/lib -o new", "is not an Xmipp home"}}) {
        const Finished finished = run_program(std::string("corral_link_xmipp ") + flags);
        EXPECT_EQ(finished.status, 1);
        EXPECT_THAT(finished.err, HasSubstr(message));
    }
    EXPECT_EQ(folder.files(), originals);
}

}  // namespace
}  // namespace corral::testing
