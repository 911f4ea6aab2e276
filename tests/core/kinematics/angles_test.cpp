#include "kinematics/angles.h"

#include "poses.h"
#include "support.h"

namespace posescope::test {
namespace {

TEST(Angles, AreMissingWhereAJointIsUnseen) {
  Detection person = pose_at({});
  person.keypoints[9].at = person.keypoints[7].at + Point(30, 0);  // the left wrist, out from the elbow
  EXPECT_FLOAT_EQ(*degrees(person, body_angles()[0], 0.3F), 90);
  EXPECT_FLOAT_EQ(*degrees(person, body_angles()[1], 0.3F), 180);
  person.keypoints[9].score = 0.1F;
  EXPECT_FALSE(degrees(person, body_angles()[0], 0.3F));
}

TEST(Angles, TheAnkleAndTheLeanAreThoseOfTheGeometry) {
  for (const std::string toe : {"left_big_toe", "left_foot_index"}) {
    const Pose person{.keypoints = {{{130, 70}, 1}, {{100, 100}, 1}, {{140, 140}, 1}, {{100, 180}, 1}, {{130, 180}, 1}},
                      .skeleton = std::make_shared<Skeleton>(
                          Skeleton{{"left_shoulder", "left_hip", "left_knee", "left_ankle", toe}, {}})};
    const Angles found = angles_of(person);
    EXPECT_EQ(found[trunk_lean], 45);
    EXPECT_EQ(found[ankles], 45);
    EXPECT_EQ(found[knees], 90);
    EXPECT_TRUE(std::isnan(found[ankles + 1]));
  }
  EXPECT_EQ(angles_of(pose_at({100, 100}))[trunk_lean], 0);
  EXPECT_TRUE(std::isnan(angles_of(pose_at({100, 100}))[ankles])) << "COCO's skeleton has no toes";
}

}  // namespace
}  // namespace posescope::test
