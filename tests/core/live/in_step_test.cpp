#include "live/in_step.h"

#include "support.h"

namespace posescope::test {
namespace {

using testing::ElementsAre;

constexpr double at_30_fps = 33;

TEST(InStep, LanesOfOneCostShareTheirFramesHoweverSlowTheyAre) {
  for (const double ms : {2, 30, 900})
    EXPECT_THAT(groups_in_step(std::vector<LaneCost>(4, {ms, "cpu"}), at_30_fps), ElementsAre(0, 0, 0, 0)) << ms;
}

TEST(InStep, UnequalLanesStayTogetherWhileTheyKeepUpWithTheSource) {
  EXPECT_THAT(groups_in_step({{2, "cpu"}, {25, "cpu"}}, at_30_fps), ElementsAre(0, 0));
}

TEST(InStep, SlowLanesFallOutTogetherInAnyPlace) {
  EXPECT_THAT(groups_in_step({{400, "cpu"}, {8, "cpu"}, {420, "cpu"}, {9, "cpu"}}, at_30_fps), ElementsAre(1, 0, 1, 0));
}

TEST(InStep, ANeuralEngineDoesNotWaitForACpuThatStutters) {
  EXPECT_THAT(groups_in_step({{45, "cpu"}, {5, "neural engine"}}, at_30_fps), ElementsAre(1, 0));
  EXPECT_THAT(groups_in_step({{30, "cpu"}, {30, "neural engine"}}, at_30_fps), ElementsAre(0, 0));
}

TEST(InStep, ALaneOnTheEdgeStaysAsItIs) {
  EXPECT_THAT(groups_in_step({{8, "cpu", 0}, {50, "cpu", 0}}, at_30_fps), ElementsAre(0, 0));
  EXPECT_THAT(groups_in_step({{8, "cpu", 0}, {50, "cpu", 1}}, at_30_fps), ElementsAre(0, 1));
}

}  // namespace
}  // namespace posescope::test
