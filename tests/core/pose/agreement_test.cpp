#include "pose/agreement.h"

#include "poses.h"
#include "support.h"

namespace posescope::test {
namespace {

TEST(Agreement, CountsThePeopleThatOnlyOneLaneSees) {
  const std::vector<Detection> both{with_id(pose_at({100, 100}), 1), with_id(pose_at({300, 100}), 2)}, one{both[0]};
  EXPECT_TRUE(agreement(both, both).holds());
  EXPECT_EQ(agreement(both, one).missed_people, 1);
  EXPECT_EQ(agreement(one, both).extra_people, 1);
  EXPECT_FALSE(agreement(both, one).holds());
  EXPECT_FALSE(agreement({}, one).holds());
}

TEST(Agreement, CountsTheJointsThatOnlyOneLaneSeesAndIsTheSameBothWays) {
  Detection a = with_id(pose_at({100, 100})), b = with_id(pose_at({103, 104}));
  a.keypoints[0].score = b.keypoints[1].score = 0.1F;
  a.keypoints[2].score = 0.301F;
  b.keypoints[2].score = 0.299F;
  for (const Agreement& found : {agreement({a}, {b}), agreement({b}, {a})}) {
    EXPECT_EQ(found.lone_joints, 2) << "scores that only straddle the limit agree";
    EXPECT_DOUBLE_EQ(found.distance.value(), 5);
  }
}

}  // namespace
}  // namespace posescope::test
