#include "tests/programs/align_program.h"

#include <cmath>
#include <map>

namespace corral::testing {

void AlignProgram::SetUp() {
    if (GetParam() == "cuda" && gpu_count() == 0) GTEST_SKIP() << "no GPU";
    simulate(easy());
}

void AlignProgram::simulate(const simulation::Settings& settings) { data.emplace(settings).write("."); }

std::string AlignProgram::program() const {
    return GetParam() == "cuda" ? "xmipp_cuda_align_significant " : "xmipp_align_significant --backend cpu ";
}

Finished AlignProgram::run(const std::string& arguments, const Surroundings& surroundings) const {
    return run_program(program() + arguments, surroundings);
}

io::Table AlignProgram::aligned(const std::string& arguments, const std::string& output) const {
    if (const Finished finished = run(arguments); finished.status != 0)
        throw std::runtime_error(arguments + ": " + ::testing::PrintToString(finished));
    return io::read_table(output);
}

void AlignProgram::expect_refusal(const std::string& arguments, const std::string& message,
                                  const Surroundings& surroundings) const {
    const auto contents = [&] {
        std::map<std::string, size_t> hashes;
        for (const std::string& file : folder.files()) hashes[file] = std::hash<std::string>{}(read_file(file));
        return hashes;
    };
    SCOPED_TRACE(arguments);
    const auto before = contents();
    const Finished finished = run(arguments, surroundings);
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, ::testing::HasSubstr(message));
    EXPECT_EQ(std::ranges::count(finished.err, '\n'), 1) << finished.err;
    EXPECT_EQ(contents(), before);
}

void AlignProgram::expect_true_poses(const io::Table& result, size_t stride) const {
    ASSERT_EQ(result.size(), data->particles.size() * stride);
    for (size_t i = 0; i < data->particles.size(); ++i)
        EXPECT_TRUE(data->is_correct(i, io::read_view(result, i * stride), 5, 0.5)) << "particle " << i;
}

std::vector<std::string> texts(const io::Table& table, std::string_view label) {
    std::vector<std::string> values;
    for (size_t row = 0; row < table.size(); ++row) values.emplace_back(table.text(row, table.find(label).value()));
    return values;
}

std::vector<double> numbers(const io::Table& table, std::string_view label) {
    std::vector<double> values;
    for (size_t row = 0; row < table.size(); ++row) values.push_back(table.number(row, table.find(label).value()));
    return values;
}

void expect_same_match(const io::Table& first, size_t first_row, const io::Table& second, size_t second_row) {
    const auto difference = [&](std::string_view label) {
        return first.number(first_row, first.find(label).value()) -
               second.number(second_row, second.find(label).value());
    };
    SCOPED_TRACE(second.where(second_row));
    EXPECT_EQ(difference("ref"), 0);
    EXPECT_NEAR(std::remainder(difference("anglePsi"), 360), 0, 0.1);
    EXPECT_NEAR(std::hypot(difference("shiftX"), difference("shiftY")), 0, 0.02);
    EXPECT_NEAR(difference("maxCC"), 0, 1e-3);
}

void expect_same_matches(const io::Table& first, const io::Table& second) {
    ASSERT_EQ(first.size(), second.size());
    for (size_t row = 0; row < first.size(); ++row) expect_same_match(first, row, second, row);
}

double pearson(std::span<const float> first, std::span<const float> second) {
    double a = 0, b = 0, aa = 0, bb = 0, ab = 0;
    for (size_t i = 0; i < first.size(); ++i) {
        a += first[i];
        b += second[i];
        aa += double{first[i]} * first[i];
        bb += double{second[i]} * second[i];
        ab += double{first[i]} * second[i];
    }
    const auto n = static_cast<double>(first.size());
    return (n * ab - a * b) / std::sqrt((n * aa - a * a) * (n * bb - b * b));
}

}  // namespace corral::testing
