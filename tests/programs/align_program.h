#pragma once

#include <gmock/gmock.h>

#include <optional>
#include <span>

#include "io/particle_metadata.h"
#include "io/table_file.h"
#include "simulation/data_set.h"
#include "tests/support/backend_test.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace corral::testing {

/// Runs the aligner as a user does, in a scratch folder: xmipp_align_significant on the CPU, and
/// xmipp_cuda_align_significant on the GPU.
class AlignProgram : public ::testing::TestWithParam<std::string> {
protected:
    /// Small and easy, so that every pose is found.
    static simulation::Settings easy() { return {.shape = {32, 32}, .particles = 16, .references = 12, .snr = 2}; }
    static constexpr const char* usual_files = "-i particles.xmd -r gallery.xmd -o out.xmd ";

    void SetUp() override;
    /// Replaces particles.xmd, gallery.xmd and their stacks, which start as easy().
    void simulate(const simulation::Settings& settings);

    virtual std::string program() const;
    Finished run(const std::string& arguments, const Surroundings& surroundings = {}) const;
    /// The table `output`, once the program has succeeded; throws if it fails.
    io::Table aligned(const std::string& arguments, const std::string& output = "out.xmd") const;
    /// One line that holds `message`, exit status 1, and no file changed.
    void expect_refusal(const std::string& arguments, const std::string& message,
                        const Surroundings& surroundings = {}) const;
    /// Every `stride`th row is the next particle at its true pose.
    void expect_true_poses(const io::Table& result, size_t stride = 1) const;

    const ScratchFolder folder;
    std::optional<simulation::DataSet> data;
};

std::vector<std::string> texts(const io::Table& table, std::string_view label);
std::vector<double> numbers(const io::Table& table, std::string_view label);
/// The same reference, and a pose and correlation that agree to well within their noise.
void expect_same_match(const io::Table& first, size_t first_row, const io::Table& second, size_t second_row);
void expect_same_matches(const io::Table& first, const io::Table& second);

double pearson(std::span<const float> first, std::span<const float> second);

}  // namespace corral::testing
