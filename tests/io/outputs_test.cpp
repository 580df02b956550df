#include "io/outputs.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/files.h"

namespace corral::io {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::read_file;
using testing::refusal;

class OutputFiles : public ::testing::Test {
protected:
    OutputFiles() { testing::write_file("old", "before"); }

    const testing::ScratchFolder folder;
    std::optional<Outputs> outputs{std::in_place};
};

TEST_F(OutputFiles, NothingChangesWithoutACommit) {
    for (const char* name : {"old", "new"}) outputs->add(name).file().write(0, "after", 5);
    EXPECT_EQ(read_file("old"), "before");
    outputs.reset();
    EXPECT_THAT(folder.files(), ElementsAre("old"));
    EXPECT_EQ(read_file("old"), "before");
}

TEST_F(OutputFiles, ACommitKeepsLinksAndPermissions) {
    const fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
    fs::permissions("old", private_file);
    fs::create_symlink("old", "link");
    outputs->add("link").file().write(0, "after", 5);
    outputs->commit();
    EXPECT_TRUE(fs::is_symlink("link"));
    EXPECT_EQ(read_file("old"), "after");
    EXPECT_EQ(fs::status("old").permissions(), private_file);
}

TEST_F(OutputFiles, ImpossibleNamesAreRefusedAtOnce) {
    fs::create_directory("folder");
    EXPECT_THAT(refusal([&] { outputs->add("absent/a"); }), HasSubstr("absent/a: cannot write"));
    EXPECT_THAT(refusal([&] { outputs->add("old/a"); }), HasSubstr("old/a: cannot write"));
    EXPECT_THAT(refusal([&] { outputs->add("folder"); }), HasSubstr("not a regular file"));
    outputs->add("a");
    EXPECT_THAT(refusal([&] { outputs->add("folder/../a"); }), HasSubstr("two outputs have this name"));
}

TEST_F(OutputFiles, AnInputIsKnownUnderAnyName) {
    fs::create_hard_link("old", "twin");
    outputs->add("twin");
    EXPECT_THAT(refusal([&] { outputs->protect(std::vector<std::string>{"old"}); }),
                HasSubstr("replace the input old"));
}

}  // namespace
}  // namespace corral::io
