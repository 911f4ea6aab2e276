#include "kinematics/signs.h"

#include "fitting/measure.h"
#include "manikin.h"
#include "support.h"

namespace posescope::test {
namespace {

enum class Way { live, picture, space };

std::vector<float> curve_of(Clip clip, size_t angle, Way way) {
  SignFilter filter;
  if (way != Way::live) measure_track(clip.track());
  std::vector<float> curve;
  for (const TimedPose& timed : clip.track()) {
    std::vector<Detection> people{*timed.person};
    if (way == Way::live) filter.apply(people, timed.time);
    people[0].measures.keeps_to_picture = way == Way::picture;
    curve.push_back(angles_of(people[0])[angle]);
  }
  return curve;
}

TEST(Signs, AShoulderRunsOnThroughWholeCirclesEitherWay) {
  for (const Way way : {Way::live, Way::picture, Way::space}) {
    for (const float speed : {300.0F, -300.0F}) {
      for (const float yaw : {90.0F, -90.0F}) {
        const Clip clip(90, [&](float time) { return Posture{.shoulder = speed * time, .yaw = yaw}; });
        const std::vector<float> curve = curve_of(clip, shoulders, way);
        for (size_t frame = 1; frame < curve.size(); ++frame)
          ASSERT_NEAR(curve[frame] - curve[frame - 1], speed / 30, 1) << frame;
      }
    }
  }
}

TEST(Signs, AHeldLeanKeepsItsSignWhileThePersonSwaysAboutABorderOfViews) {
  for (const Way way : {Way::live, Way::picture, Way::space}) {
    for (const float side : {1.0F, -1.0F}) {
      const Clip clip(150,
                      [&](float time) { return Posture{.lean = 30, .yaw = side * (25 + 12 * std::sin(3 * time))}; });
      const std::vector<float> curve = curve_of(clip, trunk_lean, way);
      for (const float lean : curve) ASSERT_GT(lean * curve[0], 0);
    }
  }
}

TEST(Signs, ALeanIsForwardsAgainOnceThePersonHasTurnedRound) {
  for (const Way way : {Way::live, Way::picture, Way::space}) {
    const Clip clip(91,
                    [&](float time) { return Posture{.lean = 20, .yaw = 90 * std::clamp(3 - 2 * time, -1.0F, 1.0F)}; });
    const std::vector<float> curve = curve_of(clip, trunk_lean, way);
    EXPECT_NEAR(curve.front(), 20, 0.1);
    if (way != Way::live) EXPECT_NEAR(curve.back(), 20, 0.1);
  }
}

TEST(Signs, AnElbowThatBendsBackwardsInThePictureIsATwistedArm) {
  const Clip clip(61, [](float time) { return Posture{.elbow = -90 * std::sin(time * 1.57F)}; });
  const std::vector<float> curve = curve_of(clip, elbows, Way::picture);
  for (size_t frame = 3; frame < 58; ++frame)
    EXPECT_NEAR(curve[frame], 180 - 90 * std::sin(static_cast<float>(frame) / 30 * 1.57F), 0.1) << frame;
}

}  // namespace
}  // namespace posescope::test
