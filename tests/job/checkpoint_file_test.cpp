#include "job/checkpoint_file.h"

#include <gmock/gmock.h>

#include "backend/selection.h"
#include "io/file.h"
#include "simulation/data_set.h"
#include "tests/support/files.h"

namespace corral::testing {
namespace {
using alignment::Ledger;
using alignment::ParticleState;
using ::testing::HasSubstr;

template <typename... Values>
std::string bytes_of(Values... values) {
    return (std::string(reinterpret_cast<const char*>(&values), sizeof values) + ...);
}

/// One matched particle and one reference, laid out as the manual says.
std::string version_1_file() {
    const std::string header =
        "CORRALCP" + bytes_of(uint64_t{1}, uint64_t{11}, uint64_t{22}, uint64_t{33}, uint64_t{0xbf825773cfd38990});
    const std::string match = bytes_of(0U, 90.F, 1.F, -2.F, 1U, 0.25F, 40.F, 0.5F);
    return header + '\1' + match + bytes_of(1U) + std::string(size_t{1023} * 4, '\0') + bytes_of(7U);
}

class CheckpointFiles : public ::testing::Test {
protected:
    const ScratchFolder folder;
    job::CheckpointFile file{"saved", {.resume = true}, [] { return job::Fingerprint{11, 22, 33}; }};
    Ledger ledger{1, 1, 1};
};

TEST_F(CheckpointFiles, OfVersion1AreReadAndWritten) {
    write_file("saved", version_1_file());
    ASSERT_TRUE(file.restore(ledger));
    EXPECT_EQ(ledger.states[0], ParticleState::matched);
    EXPECT_EQ(ledger.matches[0].pose.shift_y, -2);
    EXPECT_TRUE(ledger.matches[0].pose.flip);
    EXPECT_EQ(ledger.matches[0].weight, 0.5);
    EXPECT_EQ(ledger.scores.highest[0], 7);
    file.save(ledger);
    EXPECT_TRUE(read_file("saved") == version_1_file());
}

TEST_F(CheckpointFiles, ThatAreDamagedOrFromALaterVersionAreRefused) {
    const auto refusal_of = [&](const std::string& bytes) {
        write_file("saved", bytes);
        return refusal([&] { file.restore(ledger); });
    };
    EXPECT_THAT(refusal_of("notes"), HasSubstr("not a checkpoint"));
    EXPECT_THAT(refusal_of(version_1_file().substr(0, 100)), HasSubstr("damaged"));
    EXPECT_THAT(refusal_of(version_1_file().replace(60, 1, "x")), HasSubstr("damaged"));
    EXPECT_THAT(refusal_of(version_1_file().replace(8, 1, "\2")), HasSubstr("version 2"));
}

TEST_F(CheckpointFiles, CostAShortRunNothing) {
    const simulation::DataSet data({.shape = {32, 32}, .particles = 10, .references = 3});
    job::CheckpointFile unused("unused", {.resume = true}, [] {
        ADD_FAILURE() << "the fingerprint was taken";
        return job::Fingerprint{};
    });
    const auto cpu = open_cpu();
    align([&] { return std::vector{cpu.get()}; }, {data.particles}, {data.references}, {}, {},
          {.checkpoints = &unused});
    EXPECT_FALSE(io::file_exists("unused"));
}

}  // namespace
}  // namespace corral::testing
