#include "kinematics/angles.h"
#include "media/cameras.h"
#include "models/detector.h"
#include "models/families.h"
#include "poses.h"
#include "support.h"
#include "tracking/one_euro_filter.h"

namespace posescope::test {
namespace {

TEST(Search, LooksAtTheWholeFrameWithinHalfASecondAndAtEveryTileInTime) {
  const Tiling tiling = load_detector("blazepose", load_model("blazepose"))->tiling;
  SearchPlan plan;
  const std::vector<Crop> all = plan.next(tiling, {1920, 1080}, 0);
  std::vector<Crop> seen;
  for (int frame = 1, whole = 0; frame <= 90; ++frame) {
    const std::vector<Crop> tiles = plan.next(tiling, {1920, 1080}, frame / 30.0);
    ASSERT_LE(tiles.size(), 1);
    seen.insert(seen.end(), tiles.begin(), tiles.end());
    if (!tiles.empty() && tiles[0].size.width == 1920) whole = frame;
    EXPECT_LT(frame - whole, 15);
  }
  EXPECT_THAT(seen, testing::IsSupersetOf(all));
}

TEST(Smoother, CalmsARestingJointAndKeepsUpWithAMovingOne) {
  OneEuroFilter filter;
  float lag = 0, shake = 0;
  for (int frame = 0; frame < 60; ++frame) {
    const float x = frame < 30 ? 0.3F * static_cast<float>(frame % 2) : 5.0F * static_cast<float>(frame - 29);
    std::vector<Detection> people{with_id(pose_at({x, 0}))};
    filter.apply(people, frame / 30.0, {640, 360});
    const float smoothed = people[0].keypoints[0].at.x;
    if (frame > 20 && frame < 30) shake = std::max(shake, std::abs(smoothed - 0.15F));
    lag = std::max(lag, x - smoothed);
  }
  EXPECT_LT(shake, 0.15 / 2);
  EXPECT_LT(lag, 5.0 / 2) << "half a frame";
}

TEST(Smoother, RecoversFromAJointThatIsNoNumber) {
  for (const float bad : {NAN, INFINITY}) {
    for (const int bad_frame : {0, 3}) {
      OneEuroFilter filter;
      for (int frame = 0; frame < 8; ++frame) {
        std::vector<Detection> people{with_id(pose_at({100, 100}))};
        if (frame == bad_frame) people[0].keypoints[5].at.x = bad;
        people[0].box = box_around(people[0].keypoints);
        filter.apply(people, frame / 30.0, {640, 360});
        for (int joint = 0; joint < 17; ++joint) {
          const bool spoilt = frame == bad_frame && joint == 5;
          EXPECT_EQ(people[0].keypoints[joint].at == pose_at({100, 100}).keypoints[joint].at, !spoilt) << frame;
        }
      }
    }
  }
}

TEST(Angles, AreMissingWhereAJointIsUnseen) {
  Detection person = pose_at({});
  person.keypoints[9].at = person.keypoints[7].at + Point(30, 0);  // the left wrist, out from the elbow
  EXPECT_FLOAT_EQ(*degrees(person, body_angles()[0], 0.3F), 90);
  EXPECT_FLOAT_EQ(*degrees(person, body_angles()[1], 0.3F), 180);
  person.keypoints[9].score = 0.1F;
  EXPECT_FALSE(degrees(person, body_angles()[0], 0.3F));
}

TEST(Cameras, OfferMjpgOnlyWhereItIsFaster) {
  const CameraMode small{{640, 480}, 30}, slow{{1280, 720}, 10}, fast{{1280, 720}, 30, true},
      large{{1920, 1080}, 30, true};
  const auto modes = useful_modes({{{640, 480}, 30, true}, small, slow, fast, large});
  EXPECT_THAT(modes, testing::ElementsAre(large, fast, slow, small));
  EXPECT_EQ(default_mode(modes), fast);
}

}  // namespace
}  // namespace posescope::test
