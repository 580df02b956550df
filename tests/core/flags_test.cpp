#include "core/flags.h"

#include <gmock/gmock.h>

#include "tests/support/files.h"
#include "tests/support/process.h"

namespace corral {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Flags parsed(std::string_view command) {
    Flags flags;
    for (const char* line : {"== Files ==", " -i <file> : The input", " : and more about it", "alias --input;",
                             "[--size <x> <y=7>] : Two values", "[--name <text=\"none\">]",
                             "[--list <...>] : Any number", "== Modes ==", "[--kind <which=a>] : A keyword",
                             "where <which> a b", "[--fast]", "requires --size;", "or [--slow]"})
        flags.declare(line);
    flags.parse(testing::words_of(command));
    flags.check();
    return flags;
}

TEST(Flags, DefaultsFillWhatIsNotGiven) {
    const Flags flags = parsed("--input a.xmd --size 3 --kind");
    EXPECT_EQ(flags.text("-i"), "a.xmd");
    EXPECT_EQ(flags.integer("--size", 0), 3);
    EXPECT_EQ(flags.integer("--size", 1), 7);
    EXPECT_EQ(flags.text("--name"), "none");
    EXPECT_EQ(flags.text("--kind"), "a");
    EXPECT_TRUE(flags.given("--kind"));
    EXPECT_FALSE(flags.given("--name"));
}

TEST(Flags, ALeadingValueIsTheInput) { EXPECT_EQ(parsed("a.xmd --slow").text("-i"), "a.xmd"); }

TEST(Flags, NegativeNumbersAreValuesAndCountsLoseTheirFraction) {
    const Flags flags = parsed("-i a --size 2.900000 -.5 --list -1 0,1 x");
    EXPECT_EQ(flags.integer("--size"), 2);
    EXPECT_EQ(flags.number("--size", 1), -0.5);
    EXPECT_THAT(flags.list("--list"), ElementsAre("-1", "0,1", "x"));
}

TEST(Flags, MistakesAreNamed) {
    for (const auto& [command, message] : std::initializer_list<std::pair<const char*, const char*>>{
             {"--slow", "-i is missing"},
             {"-i", "-i lacks its value <file>"},
             {"-i a b", "'b' is one too many"},
             {"-i a --slow yes", "takes 0 values"},
             {"-i a --input b", "--input is given twice"},
             {"-i a --colour", "unknown flag --colour"},
             {"-i a -Size 1", "write --size"},
             {"-i a --size=1", "a space, and the value"},
             {"-i a --kind c", "'c' is not one of a, b"},
             {"-i a --fast", "--fast needs --size"},
             {"-i a --size 1 --fast --slow", "--fast and --slow exclude each other"},
             {"-i a --size 2,5", "'2,5' is not a number"},
             {"-i a --size nan", "is not a number"},
             {"-i a --size 1e20", "is too large"},
         })
        EXPECT_THAT(testing::refusal([command = command] { parsed(command).integer("--size"); }), HasSubstr(message));
}

TEST(Flags, HelpHasSectionsAliasesDefaultsAndKeywords) {
    const Flags flags = parsed("a");
    for (const char* part : {"Files:", "Modes:", "-i, --input <file>", "The input and more about it", "<y=7>", "[a|b]"})
        EXPECT_THAT(flags.help(), HasSubstr(part));
    EXPECT_THAT(flags.help("size"), ::testing::StartsWith("  --size <x> <y=7>"));
}

TEST(Flags, AFaultyDeclarationIsABug) {
    EXPECT_THROW(Flags().declare("alias -x;"), std::logic_error);
    EXPECT_THROW(Flags().declare("-x value"), std::logic_error);
    EXPECT_THROW(Flags().given("-x"), std::logic_error);
}

}  // namespace
}  // namespace corral
