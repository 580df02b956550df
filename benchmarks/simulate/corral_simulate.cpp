#include <fmt/core.h>

#include <algorithm>

#include "core/xmipp_program.h"
#include "io/outputs.h"
#include "io/particle_metadata.h"
#include "io/table_file.h"
#include "simulation/data_set.h"

namespace corral {
namespace {

class ProgSimulate final : public XmippProgram {
    void defineParams() override {
        addUsageLine("Writes the data of an alignment benchmark, or scores a result against its planted poses.");
        addParamsLine("--odir <folder> : Where the data set goes");
        addParamsLine("--particles <n> : Beyond 4,000, the stacks repeat the same images");
        addParamsLine("--references <n> : Projections in the gallery");
        addParamsLine("[--box <pixels=128>] : The size of the images; they are 384 angstroms wide");
        addParamsLine("[--snr <ratio=0.01>] : The variance of the signal over that of the noise");
        addParamsLine("[--ctf] : Apply a CTF, and flip the phases");
        addParamsLine("[--mirrors] : Flip half of the particles; the gallery then covers one hemisphere");
        addParamsLine("[--format <extension=mrcs>] : That of the particles' stacks");
        addParamsLine("[--stackSize <n=1000000000>] : Particles in each stack");
        addParamsLine("[--score <table>] : Write nothing; print the fraction within 10 degrees and 1/64 of the box");
    }

    void readParams() override {
        constexpr size_t most_distinct = 4000;
        constexpr int dense_gallery = 500;
        const int box = getIntParamAtLeast("--box", 16);
        const int references = getIntParamAtLeast("--references", 1);
        files_ = {static_cast<size_t>(getIntParamAtLeast("--particles", 1)),
                  static_cast<size_t>(getIntParamAtLeast("--stackSize", 1)), getParam("--format")};
        settings_ = {.shape = {box, box},
                     .particles = std::min(files_.rows, most_distinct),
                     .references = static_cast<size_t>(references),
                     .snr = getDoubleParamAtLeast("--snr", 0),
                     .between_references = references >= dense_gallery,
                     .mirrors = checkParam("--mirrors"),
                     .ctf = checkParam("--ctf"),
                     .phase_flipped = true,
                     .pixel_angstrom = 384.F / static_cast<float>(box)};
    }

    void run() override {
        const simulation::DataSet data(settings_);
        if (checkParam("--score")) return score(data, io::read_table(getParam("--score")));
        io::make_folder(getParam("--odir"));
        data.write(getParam("--odir"), files_);
    }

    /// Each particle's first row counts, and one without a row is wrong.
    void score(const simulation::DataSet& data, const io::Table& result) const {
        const size_t id_column = result.find("itemId").value();
        std::vector<bool> seen(files_.rows);
        double correct = 0;
        for (size_t row = 0; row < result.size(); ++row) {
            const auto particle = static_cast<size_t>(result.number(row, id_column)) - 1;
            if (seen.at(particle)) continue;
            seen[particle] = true;
            if (data.is_correct(particle % settings_.particles, io::read_view(result, row), 10,
                                settings_.shape.width / 64.0))
                ++correct;
        }
        say(fmt::format("{:.4f}", correct / static_cast<double>(files_.rows)), 0);
    }

    simulation::Settings settings_;
    simulation::ParticleFiles files_;
};

}  // namespace
}  // namespace corral

int main(int argc, char** argv) { corral::ProgSimulate().runAndExit(argc, argv); }
