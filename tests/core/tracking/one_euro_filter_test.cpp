#include "tracking/one_euro_filter.h"

#include <numbers>

#include "poses.h"
#include "scene.h"
#include "support.h"

namespace posescope::test {
namespace {

using std::numbers::pi;

/// Three seconds of a figure, smoothed live or both ways.
std::vector<Detection> smoothed(bool both_ways, const std::function<Detection(int)>& at_frame) {
  OneEuroFilter filter;
  std::vector<Detection> all(90);
  std::vector<TimedPose> poses;
  for (int frame = 0; frame < 90; ++frame) {
    std::vector<Detection> people{with_id(at_frame(frame))};
    if (!both_ways) filter.apply(people, frame / 30.0, frame_size);
    poses.push_back({&(all[frame] = people[0]), frame / 30.0, frame_size});
  }
  if (both_ways) smooth_both_ways(poses);
  return all;
}

TEST(OneEuroFilter, CalmsARestingJointAndKeepsUpWithAMovingOne) {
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

TEST(OneEuroFilter, RecoversFromAJointThatIsNoNumber) {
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

TEST(OneEuroFilter, LetsNoJointBlinkAtAnyThresholdButShowsOneThatComesOut) {
  for (const bool both_ways : {false, true}) {
    for (const float threshold : {0.3F, 0.5F, 0.8F}) {
      Random random;
      const std::vector<Detection> all = smoothed(both_ways, [&](int frame) {
        Detection person = pose_at({100, 100});
        person.keypoints[9].score =
            threshold + (frame == 0 ? 0.05F : static_cast<float>(random.between(-10, 10)) / 100);
        person.keypoints[10].score = frame < 45 ? 0.05F : 0.95F;
        return person;
      });
      for (const Detection& person : all)
        EXPECT_EQ(person.keypoints[9].score > threshold, all[0].keypoints[9].score > threshold);
      EXPECT_LT(all[35].keypoints[10].score, threshold);
      EXPECT_GT(all[55].keypoints[10].score, threshold);
    }
  }
}

TEST(OneEuroFilter, NeverShowsAJointOutsideTheFrame) {
  for (const bool both_ways : {false, true}) {
    for (const Detection& person :
         smoothed(both_ways, [](int frame) { return pose_at(cv::Point(100, 270 + frame)); })) {
      for (const Keypoint& k : person.keypoints) EXPECT_TRUE(k.at.y < 360 || k.score == 0);
    }
  }
}

TEST(OneEuroFilter, BothWaysHasNoLagAndSkipsWhatIsNoNumber) {
  const auto x = [](int frame) { return static_cast<float>(300 + 40 * std::sin(2 * pi * frame / 30)); };
  const auto lag_in_frames = [&](bool both_ways) {
    const std::vector<Detection> all = smoothed(both_ways, [&](int frame) {
      Detection person = pose_at({x(frame), 100});
      if (frame == 40) person.keypoints[3].at.y = NAN;
      return person;
    });
    double behind = 0, speeds = 0;
    for (int frame = 15; frame < 75; ++frame) {
      const float speed = (x(frame + 1) - x(frame - 1)) / 2;
      behind += (x(frame) - all[frame].keypoints[0].at.x) * speed;
      speeds += speed * speed;
      EXPECT_EQ(std::isnan(all[frame].keypoints[3].at.y), frame == 40);
      if (both_ways) EXPECT_NEAR(all[frame].keypoints[0].at.x, x(frame), 0.4) << "1% of the swing";
    }
    return behind / speeds;
  };
  EXPECT_GT(lag_in_frames(false), 0.05);
  EXPECT_NEAR(lag_in_frames(true), 0, 0.005);
}

}  // namespace
}  // namespace posescope::test
