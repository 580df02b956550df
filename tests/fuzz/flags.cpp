#include "core/flags.h"

#include "core/text.h"
#include "tests/fuzz/fuzz.h"

void corral::fuzz::try_input(std::string_view bytes) {
    Flags flags;
    for (const char* line : {"-i <file>", "[-n <x> <y=2>]", "[--list <...>]", "[-k <k=a>]", "where <k> a b", "[-a]",
                             "requires -n;", "or [-b]", "[-h <flag=i>]", "alias --help;"})
        flags.declare(line);
    const std::vector<std::string_view> words = split(bytes, " \n");
    flags.parse(std::vector<std::string>(words.begin(), words.end()));
    flags.check();
    require(flags.given("-i") && (flags.text("-k") == "a" || flags.text("-k") == "b"));
    require(!flags.help(flags.text("-h")).empty());
    flags.integer("-n", 1);
}
