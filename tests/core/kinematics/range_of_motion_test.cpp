#include "kinematics/range_of_motion.h"

#include "kinematics/scale.h"
#include "manikin.h"
#include "support.h"

namespace posescope::test {
namespace {

/// Two squats, seen from this side.
std::vector<Sample> squats_at(float yaw, int id = 1, float deepest = 100) {
  std::vector<Sample> samples;
  for (int frame = 0; frame <= 120; ++frame) {
    const auto bend = static_cast<float>(deepest * (1 - std::cos(M_PI * frame / 30)) / 2);
    samples.emplace_back(Sample{.id = id, .frame = frame, .time = frame / 30.0})
        .measure(posed({.hip = bend, .knee = bend, .lean = bend / 3, .yaw = yaw}));
  }
  return samples;
}

TEST(RangeOfMotion, AKneeIsTrustedOnlyFromTheSide) {
  for (const float yaw : {90.F, 80.F, -90.F}) {
    const RangeOfMotion range = range_of_motion(squats_at(yaw));
    EXPECT_FALSE(range.is_oblique(knees) || range.is_oblique(knees + 1) || range.is_oblique(hips)) << yaw;
    EXPECT_NEAR(range.extents[knees].most - range.extents[knees].least, 100, 3) << yaw;
  }
  for (const float yaw : {0.F, 30.F, 45.F, -45.F}) {
    const RangeOfMotion range = range_of_motion(squats_at(yaw));
    EXPECT_TRUE(range.is_oblique(knees) && range.is_oblique(knees + 1)) << yaw;
  }
}

TEST(RangeOfMotion, IsWithheldForAnAngleThatIsOnlyGlimpsed) {
  Clip clip(100, [](float time) { return Posture{.elbow = 30 * time}; });
  for (int frame = 15; frame < 100; ++frame) {
    Pose& person = clip.people[frame];
    person.keypoints[person.skeleton->find(Joint::left_wrist)].score = 0;
  }
  const RangeOfMotion range = range_of_motion(clip.samples());
  EXPECT_EQ(range.seen(elbows), 0.15);
  EXPECT_TRUE(range.range(elbows).empty());
  EXPECT_EQ(range.seen(elbows + 1), 1);
  EXPECT_FLOAT_EQ(range.range(elbows + 1).least, 81);
}

TEST(RangeOfMotion, ARateLeavesOutThePauseBetweenSets) {
  const Clip clip(480, [](float time) {
    const float bend = time > 6 && time < 10 ? 0 : 50 * (1 - std::cos(std::numbers::pi_v<float> * time));
    return Posture{.hip = bend, .knee = bend};
  });
  const Rate rate = range_of_motion(clip.samples()).rate.value();
  EXPECT_NEAR(rate.per_minute, 30, 0.3);
  EXPECT_FALSE(rate.of_steps);
}

TEST(MainMover, IsNotWhoeverStandsThereLongest) {
  Motion motion{{1, squats_at(90, 1, 5)}, {2, squats_at(90, 2)}};
  motion[2].resize(60);
  EXPECT_EQ(main_mover(motion), 2);
  EXPECT_EQ(main_mover({}), std::nullopt);
}

TEST(Scale, AHeightHoldsWhileThePersonSquats) {
  const double standing = measured({.metres = 1.8}, {{1, squats_at(90, 1, 0)}}, {}).pixels;
  for (const float yaw : {0.F, 45.F, 90.F})
    EXPECT_NEAR(measured({.metres = 1.8}, {{1, squats_at(yaw)}}, {}).pixels, standing, standing / 100) << yaw;
}

}  // namespace
}  // namespace posescope::test
