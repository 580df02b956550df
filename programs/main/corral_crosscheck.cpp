#include <fmt/core.h>

#include <array>

#include "backend/selection.h"
#include "core/error.h"
#include "core/text.h"
#include "crosscheck/crosscheck.h"
#include "programs/backend_program.h"

namespace corral {
namespace {

class ProgCrosscheck final : public BackendProgram {
    void defineParams() override {
        addUsageLine("Checks each operation against direct sums in double precision, and the GPU against the CPU.");
        addUsageLine("Run it to qualify a new GPU or driver. The exit status is 1 if an error exceeds its tolerance.");
        defineDeviceParams();
        addExampleLine("Check the first two GPUs", "--dev 0 1");
    }

    void readParams() override { readDeviceParams(); }

    void run() override {
        const auto cpu = open_cpu();
        std::vector<std::string> failures;
        for (Backend* device : devices().all()) {
            const bool is_gpu = !device->shares_host_memory();
            say(is_gpu ? fmt::format("Largest relative errors on {}\n", device->name())
                       : "Largest relative errors on the CPU; no GPU is checked\n");
            say(fmt::format("{:<22}{:>11}{:>11}{:>11}{:>11}", "operation", "CPU-exact", "GPU-exact", "GPU-CPU",
                            "tolerance"));
            for (const crosscheck::Operation& operation : crosscheck::operations())
                if (!check(operation, *cpu, is_gpu ? device : nullptr)) failures.push_back(operation.name);
            say("");
        }
        if (!failures.empty()) throw DeviceError("beyond their tolerance: " + joined(failures));
        say("Every error is within its tolerance.");
    }

    bool check(const crosscheck::Operation& operation, Backend& cpu, Backend* gpu) const {
        crosscheck::Finding worst;
        const auto cell = [&](const crosscheck::Finding& finding) {
            if (finding.error > worst.error) worst = finding;
            return fmt::format("{:.1e}", finding.error);
        };
        const std::string cpu_exact = cell(against_exact(operation, cpu));
        const std::string gpu_exact = gpu != nullptr ? cell(against_exact(operation, *gpu)) : "-";
        const std::string gpu_cpu = gpu != nullptr ? cell(against_each_other(operation, *gpu, cpu)) : "-";
        const bool passed = worst.error <= operation.tolerance;
        say(fmt::format("{:<22}{:>11}{:>11}{:>11}{:>11.0e}  {}", operation.name, cpu_exact, gpu_exact, gpu_cpu,
                        operation.tolerance, passed ? "ok" : "FAILED on " + worst.input));
        return passed;
    }
};

}  // namespace
}  // namespace corral

int main(int argc, char** argv) {
    // Given no arguments at all, a program only prints its help.
    const std::array<const char*, 3> defaults{argv[0], "--backend", "auto"};
    corral::ProgCrosscheck().runAndExit(argc > 1 ? argc : defaults.size(), argc > 1 ? argv : defaults.data());
}
