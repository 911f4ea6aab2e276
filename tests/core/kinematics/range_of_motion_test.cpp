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
