#include "kinematics/angles.h"

#include "manikin.h"
#include "poses.h"
#include "support.h"

namespace posescope::test {
namespace {

TEST(Angles, AreMissingWhereAJointIsUnseen) {
  Pose person = posed({.elbow = 90});
  EXPECT_FLOAT_EQ(angles_of(person)[elbows], 90);
  person.keypoints[person.skeleton->find("left_wrist")].score = 0.1F;
  EXPECT_TRUE(std::isnan(angles_of(person)[elbows]));
  EXPECT_FLOAT_EQ(angles_of(person)[elbows + 1], 90);
}

TEST(Angles, RunOnThroughStraightWhicheverWayThePersonFaces) {
  Random random;
  const auto any = [&](int least, int most) { return static_cast<float>(random.between(least, most)); };
  for (int turn = 0; turn < 500; ++turn) {
    const Posture posture{.shoulder = any(-70, 210),
                          .elbow = any(-15, 150),
                          .hip = any(-40, 130),
                          .knee = any(-15, 150),
                          .lean = any(-100, 190),
                          .yaw = turn % 2 == 0 ? 90.0F : -90.0F};
    const Angles found = angles_of(posed(posture));
    for (const size_t side : {0, 1}) {
      EXPECT_NEAR(found[shoulders + side], posture.shoulder, 0.06);
      EXPECT_NEAR(found[elbows + side], 180 - posture.elbow, 0.06);
      EXPECT_NEAR(found[hips + side], 180 - posture.hip, 0.06);
      EXPECT_NEAR(as_flexion(knees + side, found[knees + side]), posture.knee, 0.06);
    }
    EXPECT_NEAR(found[trunk_lean], posture.lean, 0.06);
  }
}

TEST(Angles, ArmsThatRiseSidewaysArePositiveFromAnyOtherView) {
  for (const float yaw : {0.0F, 35.0F, -50.0F, 180.0F}) {
    const Angles found = angles_of(posed({.abduction = 90, .yaw = yaw}));
    for (const size_t side : {0, 1}) EXPECT_NEAR(found[shoulders + side], 95, 6) << yaw;
  }
}

TEST(Angles, AShoulderNeedsNoHips) {
  for (const Posture& posture : {Posture{.abduction = 70, .yaw = 0}, Posture{.shoulder = -30}}) {
    const Pose whole = posed(posture);
    Pose upper = whole;
    for (Keypoint& joint : upper.keypoints) joint.score = joint.at.y < whole.joint(Joint::left_hip)->at.y - 1 ? 1 : 0;
    ASSERT_TRUE(std::isnan(angles_of(upper)[hips]));
    for (const size_t side : {0, 1})
      EXPECT_NEAR(angles_of(upper)[shoulders + side], angles_of(whole)[shoulders + side], 1);
  }
}

TEST(View, HasThePersonsYaw) {
  for (const float yaw : {0.0F, 20.0F, 45.0F, 70.0F, 90.0F}) {
    EXPECT_NEAR(view_of(posed({.yaw = yaw})).yaw, yaw, 6);
    EXPECT_NEAR(view_of(posed({.yaw = 180 + yaw})).yaw, yaw, 6);
  }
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
