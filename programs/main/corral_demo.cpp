#include <fmt/core.h>

#include <filesystem>

#include "core/error.h"
#include "core/text.h"
#include "io/outputs.h"
#include "io/particle_metadata.h"
#include "io/table_file.h"
#include "programs/align_significant.h"
#include "simulation/data_set.h"

namespace corral {
namespace {

class ProgDemo final : public BackendProgram {
    void defineParams() override {
        addUsageLine("Simulates particles with known poses, aligns them, and prints the accuracy and speed.");
        addParamsLine("[--odir <folder=demo>] : Where the data set and the results go");
        addParamsLine("[--particles <n=2000>] : How many particles");
        addParamsLine("[--references <n=300>] : How many projections the gallery has");
        addParamsLine("[--box <pixels=64>] : The size of the images");
        addParamsLine("[--snr <ratio=0.05>] : The variance of the signal over that of the noise");
        defineDeviceParams();
        addExampleLine("A harder case", "--box 128 --snr 0.01 --references 1000");
    }

    void readParams() override {
        readDeviceParams();
        const int box = getIntParamAtLeast("--box", 16);
        settings_.shape = {box, box};
        settings_.particles = getIntParamAtLeast("--particles", 1);
        settings_.references = getIntParamAtLeast("--references", 1);
        settings_.snr = getPositiveParamIfGiven("--snr").value_or(getDoubleParam("--snr"));
        settings_.ctf = true;
        folder_ = getParam("--odir");
    }

    void run() override {
        say(fmt::format("Simulating {} particles with a CTF, at a signal-to-noise ratio of {}", settings_.particles,
                        *settings_.snr));
        const simulation::DataSet data(settings_);
        io::make_folder(folder_);
        data.write(folder_);

        const std::vector<std::string> command = alignmentCommand();
        say("\n$ " + joined(command, " "));
        const Stopwatch stopwatch;
        if (ProgAlignSignificant(BackendKind::automatic).tryRun(command) != 0) throw InputError("the demo stops here");
        showScore(data, stopwatch.seconds());
    }

    std::vector<std::string> alignmentCommand() const {
        std::vector<std::string> command{"xmipp_align_significant"};
        command.insert(command.end(),
                       {"-i", folder_ / "particles.xmd", "-r", folder_ / "gallery.xmd", "-o", "result.xmd", "--odir",
                        folder_, "--oUpdatedRefs", "averages", "--report", "report.html"});
        for (const char* flag : {"--backend", "--thr", "--dev", "-v"}) {
            if (!checkParam(flag)) continue;
            command.emplace_back(flag);
            command.insert(command.end(), getListParam(flag).begin(), getListParam(flag).end());
        }
        return command;
    }

    void showScore(const simulation::DataSet& data, double seconds) const {
        constexpr double degrees = 10;
        const double pixels = settings_.shape.width / 64.0;
        const io::Table result = io::read_table(folder_ / "result.xmd");
        size_t correct = 0;
        for (size_t row = 0; row < result.size(); ++row)
            correct += data.is_correct(row, io::read_view(result, row), degrees, pixels) ? 1 : 0;
        const auto particles = static_cast<double>(settings_.particles);
        say(fmt::format("\nAccuracy: {:.1f}% of the particles are within {} degrees and {:g} px of their true pose",
                        100 * static_cast<double>(correct) / particles, degrees, pixels),
            0);
        say(fmt::format("Speed:    {:.0f} particles/s against {} references, from start to finish", particles / seconds,
                        settings_.references),
            0);
        say(fmt::format("Look at:  {}", (folder_ / "report.html").string()), 0);
    }

    simulation::Settings settings_;
    std::filesystem::path folder_;
};

}  // namespace
}  // namespace corral

int main(int argc, char** argv) { corral::ProgDemo().runAndExit(argc, argv); }
