#include "alignment/consensus.h"

#include <gmock/gmock.h>

#include "alignment/poses.h"
#include "alignment/ranking.h"
#include "tests/alignment/aligned_data.h"
#include "tests/support/backend_test.h"

namespace corral::testing {
namespace {
using namespace alignment;
using ::testing::ElementsAre;

Candidate scored(uint32_t reference, float score, Pose pose = {}) {
    Candidate candidate = candidate_of({.reference = reference, .pose = pose});
    candidate.signal = candidate.score = score;
    return candidate;
}

std::vector<uint32_t> references_of(std::span<const Candidate> candidates) {
    std::vector<uint32_t> references(candidates.size());
    std::ranges::transform(candidates, references.begin(), &Candidate::reference);
    return references;
}

std::vector<Candidate> promoted(const std::vector<Direction>& directions, std::vector<Candidate> ranked) {
    Consensus(directions).promote(ranked);
    return ranked;
}

std::vector<Direction> in_a_row() { return {{0, 80}, {0, 90}, {0, 100}}; }

TEST(Consensus, PutsTheMiddleOfLikelyNeighboursFirstWithTheHighestScore) {
    const auto ranked = promoted(in_a_row(), {scored(0, 50), scored(2, 49.9F), scored(1, 49.8F)});
    EXPECT_THAT(references_of(ranked), ElementsAre(1, 0, 2));
    EXPECT_GT(ranked[0].score, 50);
    EXPECT_LT(ranked[0].score, 50 + std::log(3));
    EXPECT_EQ(ranked[1].score, 50);
}

TEST(Consensus, LeavesAClearWinnerAlone) {
    const auto ranked = promoted(in_a_row(), {scored(0, 50), scored(2, 40), scored(1, 40)});
    EXPECT_THAT(references_of(ranked), ElementsAre(0, 2, 1));
    EXPECT_EQ(ranked[0].score, 50);
}

TEST(Consensus, CountsANeighbourTurnedAwayAsARival) {
    const auto ranked = promoted(in_a_row(), {scored(0, 50), scored(2, 49.9F), scored(1, 49.8F, {.psi_degrees = 90})});
    EXPECT_THAT(references_of(ranked), ElementsAre(0, 2, 1));
}

TEST(Consensus, KnowsAMirroredViewFromTheOppositeSide) {
    const View opposite = without_flip({{0, 90}, {.flip = true}});
    const auto ranked =
        promoted({{0, 80}, opposite.direction, {0, 100}},
                 {scored(0, 50), scored(2, 49.9F), scored(1, 49.8F, {.psi_degrees = 180, .flip = true})});
    EXPECT_THAT(references_of(ranked), ElementsAre(1, 0, 2));
}

TEST(Consensus, DoesNotApplyToClasses) {
    const auto ranked = promoted(std::vector<Direction>(3), {scored(0, 50, {.psi_degrees = -10}),
                                                             scored(2, 49.9F, {.psi_degrees = 10}), scored(1, 49.8F)});
    EXPECT_THAT(references_of(ranked), ElementsAre(0, 2, 1));
    EXPECT_EQ(ranked[0].score, 50);
}

TEST(Ranking, KeepsTheUnrefinedComparableAndBehind) {
    Ranking ranking({scored(0, 7), scored(1, 10), scored(2, 9)}, 1);
    EXPECT_THAT(references_of(ranking.leaders(2)), ElementsAre(1, 2));
    ranking.update(std::vector{scored(1, 15), scored(2, 17)});
    EXPECT_THAT(references_of(ranking.of(0)), ElementsAre(2, 1, 0));
    EXPECT_EQ(ranking.of(0)[2].score, 12);
}

class FaintParticles : public BackendTest {};
ON_BOTH_BACKENDS(FaintParticles);

TEST_P(FaintParticles, KeepTheirLikeliestReferencesWhicheverComesFirst) {
    const simulation::DataSet data({.shape = {32, 32}, .references = 800, .snr = 0.3, .between_references = true});
    const AlignmentOptions options{.keep_best = 12};
    const Alignment likeliest =
        align([&] { return std::vector{&backend()}; }, {data.particles}, {data.references}, options);
    const Alignment agreed = align_data(backend(), data, options);
    for (size_t i = 0; i < data.particles.size(); ++i) {
        EXPECT_TRUE(
            std::ranges::is_permutation(agreed.of(i), likeliest.of(i), {}, &Match::reference, &Match::reference));
        EXPECT_TRUE(std::ranges::is_sorted(agreed.of(i), std::greater{}, &Match::log_likelihood));
    }
    EXPECT_LT(agreement(agreed, likeliest, 0, 0), 0.95);
}

}  // namespace
}  // namespace corral::testing
