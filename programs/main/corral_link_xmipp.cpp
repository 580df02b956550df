#include <fmt/core.h>

#include <filesystem>

#include "core/error.h"
#include "core/xmipp_program.h"

namespace corral {
namespace {

namespace fs = std::filesystem;

class ProgLinkXmipp final : public XmippProgram {
    void defineParams() override {
        addUsageLine("Makes a second Xmipp home, of links to the first, in which the GPU aligners are Corral's.");
        addUsageLine("Scipion's Xmipp protocols then use them unedited. The original is left as it is.");
        addParamsLine("-i <folder> : The present XMIPP_HOME");
        addParamsLine("-o <folder> : The new one, which must not exist yet");
        addExampleLine("Beside Scipion's own", "-i ~/scipion/software/em/xmipp -o ~/xmipp-corral");
    }

    void readParams() override {
        original_ = fs::absolute(getParam("-i"));
        linked_ = fs::weakly_canonical(fs::absolute(getParam("-o")));
    }

    void run() override {
        if (!fs::is_directory(original_ / "bin"))
            throw InputError(fmt::format("{}: is not an Xmipp home: it has no folder bin", getParam("-i")));
        if (fs::exists(fs::symlink_status(linked_)))
            throw InputError(fmt::format("{}: exists already; remove it or choose another name", getParam("-o")));
        if (*linked_.lexically_relative(fs::canonical(original_)).begin() != "..")
            throw InputError(fmt::format("{}: is inside the original; choose a folder outside it", getParam("-o")));
        try {
            link();
        } catch (const fs::filesystem_error& error) {
            std::error_code ignored;
            fs::remove_all(linked_, ignored);
            throw InputError(fmt::format("{}: cannot be made: {}", getParam("-o"), error.code().message()));
        }
        say("Put this line in Scipion's config/scipion.conf:");
        say(fmt::format("XMIPP_HOME = {}", linked_.string()), 0);
    }

    void link() const {
        const fs::path ours = fs::read_symlink("/proc/self/exe").parent_path();
        fs::create_directories(linked_ / "bin");
        for (const char* program : {"xmipp_cuda_align_significant", "xmipp_cuda_correlation"})
            fs::create_symlink(ours / program, linked_ / "bin" / program);
        link_the_rest(original_ / "bin", linked_ / "bin");
        link_the_rest(original_, linked_);
    }

    static void link_the_rest(const fs::path& from, const fs::path& to) {
        for (const fs::directory_entry& entry : fs::directory_iterator(from))
            if (const fs::path link = to / entry.path().filename(); !fs::exists(fs::symlink_status(link)))
                fs::create_symlink(entry, link);
    }

    fs::path original_;
    fs::path linked_;
};

}  // namespace
}  // namespace corral

int main(int argc, char** argv) { corral::ProgLinkXmipp().runAndExit(argc, argv); }
