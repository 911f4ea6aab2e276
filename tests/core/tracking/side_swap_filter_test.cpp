#include "tracking/side_swap_filter.h"

#include <numbers>

#include "poses.h"
#include "support.h"
#include "tracking/side_settler.h"

namespace posescope::test {
namespace {

using std::numbers::pi;
using testing::ElementsAre;

/// A figure seen from `yaw`, with its legs `stride` apart, from -1 to 1.
Detection turned_pose(double yaw, double stride) {
  Detection person = pose_at({320, 180});
  for (int joint = 1; joint < 17; ++joint) {
    const double ahead = joint >= 15 ? 25 : joint >= 13 ? 13 : 0, side = joint % 2 == 1 ? 1 : -1;
    person.keypoints[joint].at.x =
        static_cast<float>(320 + side * (9 * std::cos(yaw) + ahead * stride * std::sin(yaw)));
  }
  return person;
}

Detection mirrored(Detection person, int first_joint) {
  for (int joint = first_joint; joint < 17; joint += 2) std::swap(person.keypoints[joint], person.keypoints[joint + 1]);
  return person;
}

/// The frames in which a joint ends up more than 3 pixels from the truth, given what the network makes of that.
std::vector<int> wrong_frames(int fps, const std::function<Detection(double)>& truth,
                              const std::function<Detection(Detection, int)>& network, bool hindsight = false) {
  SideSwapFilter sides;
  SideSettler settler;
  for (int pass = 0; pass < SideSettler::passes; ++pass) {
    for (int frame = 0; frame < 4 * fps; ++frame) {
      const double time = static_cast<double>(frame) / fps;
      settler.see({with_id(network(truth(time), frame))}, time);
    }
    settler.end_pass();
  }
  std::vector<int> wrong;
  for (int frame = 0; frame < 4 * fps; ++frame) {
    const double time = static_cast<double>(frame) / fps;
    std::vector<Detection> people{with_id(network(truth(time), frame))};
    if (hindsight)
      settler.apply(people);
    else
      sides.apply(people, time);
    people[0].unsmoothed.clear();
    if (std::ranges::max(joint_distances(truth(time), people[0])) > 3) wrong.push_back(frame);
  }
  return wrong;
}

/// The parameter says whether the whole track is in view.
using Sides = testing::TestWithParam<bool>;
INSTANTIATE_TEST_SUITE_P(WithHindsight, Sides, testing::Bool());

TEST_P(Sides, LeaveRealTurnsAndStridesAlone) {
  const auto faithful = [](Detection person, int) { return person; };
  for (const int fps : {5, 24, 30, 60, 240}) {
    for (const double turns_a_second : {0.2, 0.5, 1.0, 2.0}) {
      if (fps < 10 * turns_a_second) continue;
      const auto phase = [&](double time) { return 2 * pi * turns_a_second * time; };
      const auto turning = [&](double time) { return turned_pose(phase(time), 0); };
      const auto running = [&](double time) { return turned_pose(pi / 2, std::cos(phase(time))); };
      EXPECT_THAT(wrong_frames(fps, turning, faithful, GetParam()), ElementsAre()) << fps << " " << turns_a_second;
      EXPECT_THAT(wrong_frames(fps, running, faithful, GetParam()), ElementsAre()) << fps << " " << turns_a_second;
    }
  }
}

TEST_P(Sides, UndoAFlipOfTheBodyOrOfTheLegs) {
  const auto standing = [](double) { return turned_pose(0, 0); };
  const auto for_a_second = [](const Detection& p, int frame) { return frame / 30 == 2 ? mirrored(p, 1) : p; };
  EXPECT_THAT(wrong_frames(30, standing, for_a_second, GetParam()), ElementsAre());

  const auto walking = [](double time) { return turned_pose(pi / 2, std::cos(2 * pi * time)); };
  for (int bad = 30; bad < 60; ++bad) {
    const auto once = [&](const Detection& p, int frame) { return frame == bad ? mirrored(p, 13) : p; };
    EXPECT_THAT(wrong_frames(30, walking, once, GetParam()), ElementsAre()) << bad;
  }
}

TEST(SideSwapFilter, SoonYieldIfTheFirstFramesWereTheWrongOnes) {
  const auto at_first = [](const Detection& p, int frame) { return frame < 3 ? mirrored(p, 1) : p; };
  EXPECT_THAT(wrong_frames(
                  30, [](double) { return turned_pose(0, 0); }, at_first),
              testing::Each(testing::Lt(7)));
}

TEST(SideSettler, AnAboutTurnIsNotLate) {
  const auto faithful = [](Detection person, int) { return person; };
  for (const int fps : {24, 30, 120}) {
    for (const double seconds : {0.001, 0.1, 0.2, 0.3}) {
      const auto about_turn = [&](double time) {
        return turned_pose(pi * std::clamp((time - 1.8) / seconds, 0.0, 1.0), 0);
      };
      EXPECT_THAT(wrong_frames(fps, about_turn, faithful, true), ElementsAre()) << fps << " " << seconds;
    }
  }
}

TEST(SideSettler, UndoesAFlipOfTheLegsFromEveryAngle) {
  for (const double yaw : {0.0, pi / 6, pi / 4, pi / 3, pi / 2, 3 * pi / 4}) {
    const auto walking = [&](double time) { return turned_pose(yaw, std::cos(2 * pi * time)); };
    for (int bad = 30; bad < 60; ++bad) {
      const auto once = [&](const Detection& p, int frame) { return frame == bad ? mirrored(p, 13) : p; };
      EXPECT_THAT(wrong_frames(30, walking, once, true), ElementsAre()) << yaw << " " << bad;
    }
  }
}

TEST(SideSettler, MendsAWrongStart) {
  const auto standing = [](double) { return turned_pose(0, 0); };
  const auto at_first = [](const Detection& p, int frame) { return frame < 10 ? mirrored(p, 1) : p; };
  EXPECT_THAT(wrong_frames(30, standing, at_first, true), ElementsAre());
}

}  // namespace
}  // namespace posescope::test
