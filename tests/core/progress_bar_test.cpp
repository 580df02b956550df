#include "core/progress_bar.h"

#include <gmock/gmock.h>

#include "core/text.h"
#include "tests/support/files.h"

namespace corral {
namespace {

using ::testing::EndsWith;

TEST(ProgressBar, ALogGetsAFewWholeLinesWithTheTimeLeft) {
    const testing::ScratchFolder folder;
    std::FILE* log = std::fopen("log", "w");
    {
        constexpr double seconds_to_set_up = 30;
        ProgressBar bar(1000, "things", log, false);
        for (size_t done = 0; done <= 1000; ++done)
            bar.update(done, seconds_to_set_up + 0.1 * static_cast<double>(done));
    }
    std::fclose(log);

    const std::string text = testing::read_file("log");
    const std::vector<std::string_view> lines = split(text, "\n");
    EXPECT_EQ(text.find_first_of("\r\x1b"), std::string::npos);
    ASSERT_EQ(lines.size(), 20U);
    EXPECT_EQ(lines[9], "[###############---------------] 500 of 1000 things, 50.0 s left");
    EXPECT_THAT(text, EndsWith("1000 of 1000 things, 2.2 min\n"));
}

}  // namespace
}  // namespace corral
