#include <filesystem>

#include "core/text.h"
#include "tests/programs/align_program.h"

namespace corral::testing {
namespace {

class Manual : public AlignProgram {
protected:
    void SetUp() override {
        if (!std::filesystem::exists(in_checkout("docs"))) GTEST_SKIP() << "not run from the checkout";
        AlignProgram::SetUp();
    }
};
ON_BOTH_BACKENDS(Manual);

TEST_P(Manual, TheAlignersExamplesRun) {
    const std::string text = read_file(in_checkout("README.md")) + read_file(in_checkout("docs/programs.md"));
    size_t examples = 0;
    for (const std::string_view line : split(text, "\n")) {
        const size_t flags = line.find("align_significant -i ");
        if (!line.starts_with("    ") || flags == std::string_view::npos) continue;
        const Finished finished = run(std::string(line.substr(line.find(' ', flags))));
        EXPECT_EQ(finished.status, 0) << line << '\n' << finished;
        ++examples;
    }
    EXPECT_GE(examples, 4U);
}

TEST_P(Manual, ListsEveryFlagOfTheAligner) {
    const std::string page = read_file(in_checkout("docs/programs.md"));
    const std::string help = run("--help").out;
    for (const std::string_view line : split(help, "\n")) {
        if (!line.starts_with("  -")) continue;
        EXPECT_THAT(page, ::testing::HasSubstr("`" + std::string(split(line, " ,")[0])));
    }
}

}  // namespace
}  // namespace corral::testing
