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

TEST(Agreement, RanksByThePersonWhoDiffersMostWhateverThePicturesSize) {
  std::vector<Detection> a{pose_at({100, 100}), pose_at({300, 100})}, b{pose_at({101, 100}), pose_at({310, 100})};
  for (const int i : {0, 1}) a[i].id = b[i].id = i + 1;
  const Agreement found = agreement(a, b);
  EXPECT_EQ(found.worst_id, 2);
  EXPECT_NEAR(found.severity, 10 / size_of(a[1]), 1e-6);
  EXPECT_EQ(agreement(b, a).severity, found.severity);
  for (const int i : {0, 1}) {
    rescale(a[i], 3);
    rescale(b[i], 3);
  }
  EXPECT_NEAR(agreement(a, b).severity, found.severity, 1e-6);
}

TEST(Agreement, NamesAnExchangeOfLeftAndRight) {
  const Detection person = pose_at({100, 100});
  EXPECT_THAT(agreement({person}, {with_sides_exchanged(person)}).text(), HasSubstr("left and right exchanged"));
  EXPECT_EQ(agreement({person}, {pose_at({130, 100})}).text(), "30.00 px");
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

TEST(Agreement, HoldsForAJointThatOnlyStraddlesThePicturesEdge) {
  Detection a = with_id(pose_at({100, 100})), b = with_id(pose_at({100.1F, 100}));
  b.keypoints[0].score = 0;
  EXPECT_TRUE(agreement({a}, {b}).holds());
  b.keypoints[0].at.x += 30;
  EXPECT_EQ(agreement({a}, {b}).lone_joints, 1) << "it lies well outside";
}

}  // namespace
}  // namespace posescope::test
