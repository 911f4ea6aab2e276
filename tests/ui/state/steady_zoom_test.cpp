#include "state/steady_zoom.h"

#include "poses.h"
#include "support.h"

namespace posescope::test {
namespace {

TEST(SteadyZoom, HoldsStillForSomeoneWhoSways) {
  SteadyZoom zoom;
  zoom.follow(pose_at({300, 200}), 0);
  const Box first = zoom.view();
  const float sway = 0.04F * size_of(pose_at({}));
  for (int frame = 1; frame < 60; ++frame) {
    zoom.follow(pose_at({300 + sway * std::sin(static_cast<float>(frame)), 200}), frame / 30.0);
    EXPECT_LT(cv::norm(zoom.view().tl() - first.tl()), 0.01) << frame;
  }
}

TEST(SteadyZoom, KeepsAWalkerInViewAtAnyFrameRate) {
  const float speed = 0.8F * size_of(pose_at({}));  // A walker covers most of their height in a second.
  for (const int fps : {10, 30, 120}) {
    SteadyZoom zoom;
    for (int frame = 0; frame <= 3 * fps; ++frame) {
      const float time = static_cast<float>(frame) / static_cast<float>(fps);
      const Pose person = pose_at({speed * time, 200});
      zoom.follow(person, time);
      ASSERT_TRUE(zoom.view().contains(person.box.tl()) && zoom.view().contains(person.box.br()))
          << fps << " " << frame;
    }
  }
}

}  // namespace
}  // namespace posescope::test
