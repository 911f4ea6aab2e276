#include "live/leader.h"

#include "support.h"

namespace posescope::test {
namespace {

LaneSpeed timed(double ms) { return {true, 1e9, ms, 20}; }

TEST(Leader, MovesOnOnlyToAClearlyFasterLaneAndBackToOneAboutAsFast) {
  EXPECT_EQ(choose_leader(std::array{timed(10), timed(8)}, 0), 0);
  EXPECT_EQ(choose_leader(std::array{timed(10), timed(8)}, 1), 1);
  EXPECT_EQ(choose_leader(std::array{timed(10), timed(6), timed(3)}, 0), 2);
  EXPECT_EQ(choose_leader(std::array{timed(10), timed(9)}, 1), 0);
}

TEST(Leader, IsAlwaysReady) {
  EXPECT_EQ(choose_leader(std::array{LaneSpeed(), timed(50)}, 0), 1);
  EXPECT_EQ(choose_leader(std::array{LaneSpeed(), LaneSpeed()}, 1), std::nullopt);
}

TEST(Leader, GoesByTheNetworksSizeUntilThereAreEnoughTimes) {
  EXPECT_EQ(choose_leader(std::array{LaneSpeed{true, 36e9}, LaneSpeed{true, 1e9}}, 0), 1);
  EXPECT_EQ(choose_leader(std::array{timed(10), LaneSpeed{true, 1e9, 5, 1}}, 0), 0);
  EXPECT_EQ(choose_leader(std::array{timed(10), LaneSpeed{true, 1e9, 2, 1}}, 0), 1);
}

}  // namespace
}  // namespace posescope::test
