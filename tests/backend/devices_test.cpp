#include "backend/devices.h"

#include <gmock/gmock.h>

namespace corral {
namespace {

using ::testing::ElementsAre;

TEST(Devices, NumbersArePositionsWhereTheyCanBe) {
    EXPECT_THAT(visible_positions({0, 1}, 2, "2,3,"), ElementsAre(0, 1));
    EXPECT_THAT(visible_positions({1, 1, 0}, 4, ""), ElementsAre(1, 1, 0));
}

TEST(Devices, TheCardsOwnNumbersBecomePositions) {
    EXPECT_THAT(visible_positions({2, 3}, 2, "2,3"), ElementsAre(0, 1));
    EXPECT_THAT(visible_positions({1}, 1, "1,"), ElementsAre(0));
    EXPECT_THAT(visible_positions({1, 2}, 2, "2,1"), ElementsAre(1, 0));
}

TEST(Devices, AreDealtOutToTheRanksOfAMachine) {
    EXPECT_THAT(gpus_of_rank({4, 5, 6}, {}), ElementsAre(4, 5, 6));
    EXPECT_THAT(gpus_of_rank({0, 1, 2, 3}, {.place = 1, .on_node = 2}), ElementsAre(1, 3));
    EXPECT_THAT(gpus_of_rank({0, 1}, {.place = 2, .on_node = 5}), ElementsAre(0));
    EXPECT_THAT(gpus_of_rank({0, 1}, {.place = 3, .on_node = 5}), ElementsAre(1));
}

TEST(Devices, OtherNumbersAreLeftToBeRefused) { EXPECT_THAT(visible_positions({2, 7}, 2, "2,3"), ElementsAre(2, 7)); }

}  // namespace
}  // namespace corral
