#include <numbers>
#include <opencv2/imgproc.hpp>

#include "base/json.h"
#include "pose/skeleton.h"
#include "poses.h"
#include "results/formats/formats.h"
#include "support.h"
#include "tracking/one_euro_filter.h"
#include "tracking/side_swap_filter.h"
#include "tracking/tracker.h"

namespace posescope::test {
namespace {

using testing::ElementsAre;

const cv::Size frame_size(640, 360);
constexpr double pi = std::numbers::pi;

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
                              const std::function<Detection(Detection, int)>& network) {
  SideSwapFilter sides;
  std::vector<int> wrong;
  for (int frame = 0; frame < 4 * fps; ++frame) {
    const double time = static_cast<double>(frame) / fps;
    std::vector<Detection> people{with_id(network(truth(time), frame))};
    sides.apply(people, time);
    people[0].unsmoothed.clear();
    if (std::ranges::max(joint_distances(truth(time), people[0])) > 3) wrong.push_back(frame);
  }
  return wrong;
}

TEST(Sides, LeaveRealTurnsAndStridesAlone) {
  const auto faithful = [](Detection person, int) { return person; };
  for (const int fps : {5, 24, 30, 60, 240}) {
    for (const double turns_a_second : {0.2, 0.5, 1.0, 2.0}) {
      if (fps < 10 * turns_a_second) continue;
      const auto phase = [&](double time) { return 2 * pi * turns_a_second * time; };
      const auto turning = [&](double time) { return turned_pose(phase(time), 0); };
      const auto running = [&](double time) { return turned_pose(pi / 2, std::cos(phase(time))); };
      EXPECT_THAT(wrong_frames(fps, turning, faithful), ElementsAre()) << fps << " " << turns_a_second;
      EXPECT_THAT(wrong_frames(fps, running, faithful), ElementsAre()) << fps << " " << turns_a_second;
    }
  }
}

TEST(Sides, UndoAFlipOfTheBodyOrOfTheLegs) {
  const auto standing = [](double) { return turned_pose(0, 0); };
  const auto for_a_second = [](const Detection& p, int frame) { return frame / 30 == 2 ? mirrored(p, 1) : p; };
  EXPECT_THAT(wrong_frames(30, standing, for_a_second), ElementsAre());

  const auto walking = [](double time) { return turned_pose(pi / 2, std::cos(2 * pi * time)); };
  for (int bad = 30; bad < 60; ++bad) {
    const auto once = [&](const Detection& p, int frame) { return frame == bad ? mirrored(p, 13) : p; };
    EXPECT_THAT(wrong_frames(30, walking, once), ElementsAre()) << bad;
  }
}

TEST(Sides, SoonYieldIfTheFirstFramesWereTheWrongOnes) {
  const auto at_first = [](const Detection& p, int frame) { return frame < 3 ? mirrored(p, 1) : p; };
  EXPECT_THAT(wrong_frames(
                  30, [](double) { return turned_pose(0, 0); }, at_first),
              testing::Each(testing::Lt(7)));
}

TEST(Skeleton, PairsEveryJointThatHasASide) {
  for (const int joints : {17, 26, 133}) {
    const Skeleton skeleton = *usual_skeleton(joints);
    for (int joint = 0; joint < joints; ++joint) {
      EXPECT_EQ(skeleton.opposite(joint) == joint, skeleton.side(joint) == Side::middle);
      EXPECT_EQ(skeleton.opposite(skeleton.opposite(joint)), joint);
    }
  }
}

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

TEST(Smoother, LetsNoJointBlinkAtAnyThresholdButShowsOneThatComesOut) {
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

TEST(Smoother, NeverShowsAJointOutsideTheFrame) {
  for (const bool both_ways : {false, true}) {
    for (const Detection& person :
         smoothed(both_ways, [](int frame) { return pose_at(cv::Point(100, 270 + frame)); })) {
      for (const Keypoint& k : person.keypoints) EXPECT_TRUE(k.at.y < 360 || k.score == 0);
    }
  }
}

TEST(Smoother, BothWaysHasNoLagAndSkipsWhatIsNoNumber) {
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

cv::Mat room(int seed) {
  cv::Mat blobs(9, 48, CV_8UC3), wide;
  cv::RNG(seed).fill(blobs, cv::RNG::UNIFORM, 20, 170);
  cv::resize(blobs, wide, {1920, 360}, 0, 0, cv::INTER_CUBIC);
  return wide;
}

TEST(Cuts, AreNewShotsButNotPansExposuresDropoutsOrSomeonePassing) {
  const auto cuts = [](const std::function<cv::Mat(int)>& at_frame) {
    CutFinder finder;
    std::vector<int> found;
    for (int frame = 0; frame < 16; ++frame) {
      if (finder.is_cut(at_frame(frame))) found.push_back(frame);
    }
    return found;
  };
  const auto view = [](int seed, int x = 0) { return room(seed)(cv::Rect({x, 0}, frame_size)).clone(); };
  EXPECT_THAT(cuts([&](int frame) { return view(frame / 6 + 1); }), ElementsAre(6, 12));
  EXPECT_THAT(cuts([&](int frame) { return frame == 7 ? cv::Mat(view(1) * 0) : view(frame / 8 + 1); }), ElementsAre(8));
  EXPECT_THAT(cuts([&](int frame) { return view(1, 4 * frame * frame); }), ElementsAre());
  EXPECT_THAT(cuts([&](int frame) {
                return cv::Mat(view(1) * (frame == 5 ? 0 : frame > 9 ? 1.5 : 1));
              }),
              ElementsAre());
  EXPECT_THAT(cuts([&](int frame) {
                cv::Mat image = view(1);
                if (frame > 5) image.colRange(0, 320).setTo(255);
                return image;
              }),
              ElementsAre());
}

class Tracking : public testing::Test {
 protected:
  struct Body {
    Point at;
    cv::Scalar colour;
    std::optional<int> hint{};
    float scale = 1;
  };

  std::vector<int> ids(const std::vector<Body>& bodies) {
    cv::Mat image = background(cv::Rect({}, frame_size)).clone();
    std::vector<Track> people;
    for (const Body& body : bodies) {
      Track& person = people.emplace_back(Track{pose_at(body.at)});
      for (Keypoint& k : person.keypoints) k.at = body.at + (k.at - body.at) * body.scale;
      person.box = box_around(person.keypoints);
      person.id = body.hint;
      cv::rectangle(image, expanded(person.box, 12), body.colour, cv::FILLED);
    }
    tracker.notice_cut(image);
    std::vector<int> found;
    for (const Detection& person : tracker.update(people, image, ++frame / 30.0)) found.push_back(person.id.value());
    return found;
  }

  float x_of_first() const { return tracker.people().at(0).keypoints[0].at.x; }

  const cv::Scalar red{40, 40, 200}, blue{200, 60, 40};
  cv::Mat background = room(1);
  Tracker tracker;
  int frame = 0;
};

TEST_F(Tracking, AnIdSurvivesAShadowButDoesNotPassToSomeoneElse) {
  EXPECT_THAT(ids({{{300, 180}, red}}), ElementsAre(1));
  EXPECT_THAT(ids({{{302, 180}, red * 0.7, 1}}), ElementsAre(1));
  EXPECT_THAT(ids({{{304, 180}, blue, 1}}), ElementsAre()) << "the crop has strayed";
  EXPECT_THAT(ids({{{304, 180}, blue}}), ElementsAre(2));
  EXPECT_THAT(ids({{{304, 180}, red, 2}, {{330, 180}, blue}}), ElementsAre(1, 2));
  EXPECT_EQ(x_of_first(), 304);
}

TEST_F(Tracking, NoIdCrossesACutEvenInTheSameClothes) {
  EXPECT_THAT(ids({{{300, 180}, red}}), ElementsAre(1));
  background = room(2);
  EXPECT_THAT(ids({{{300, 180}, red}}), ElementsAre(2));
}

TEST_F(Tracking, SomeoneChosenIsAwaitedForAsLongAsItTakes) {
  tracker = Tracker({.boxes = {{280, 120, 40, 120}}});
  EXPECT_THAT(ids({{{300, 180}, red}}), ElementsAre(1));
  while (frame < 150) ASSERT_THAT(ids({{{300, 180}, blue, 1}}), ElementsAre());
  EXPECT_THAT(ids({{{300, 180}, red, 1}}), ElementsAre(1));
}

TEST_F(Tracking, TheLimitKeepsTheLargeAndTheCentralAndHoldsTheirPlace) {
  tracker = Tracker({.max_people = 1});
  EXPECT_THAT(ids({{{40, 180}, red}, {{300, 180}, blue}}), ElementsAre(1));
  EXPECT_EQ(x_of_first(), 300);
  EXPECT_THAT(ids({{{300, 180}, blue, 1}, {{380, 180}, red, {}, 1.3F}}), ElementsAre(1));
  EXPECT_THAT(ids({{{380, 180}, red, {}, 1.3F}}), ElementsAre()) << "a gap, not a stand-in";
  EXPECT_THAT(ids({{{300, 180}, blue, 1}, {{400, 180}, red, {}, 2.5F}}), ElementsAre(2));
  EXPECT_EQ(x_of_first(), 400);
}

TEST(OpenPose, KeepsEachPersonInOnePlace) {
  const Folder folder;
  const auto writer = openpose_format().open(folder / "out", {{.name = "a.mp4"}, {{.skeleton = pose_at({}).skeleton}}});
  int64_t frame = 0;
  const auto list = [&](double time, const std::vector<int>& ids) {
    Result result{{.index = frame, .time = time}};
    for (const int id : ids) result.people.emplace_back(pose_at({100, 100})).id = id;
    writer->write(result);
    const Json file = Json::parse(contents(folder / fmt::format("out.a_partial/a_{:012}_keypoints.json", frame++)));
    std::vector<int> places;
    for (const Json& entry : file["people"]) {
      places.push_back(entry["person_id"][0]);
      EXPECT_EQ(entry["pose_keypoints_2d"] == Json(std::vector(75, 0)), places.back() == -1);
    }
    return places;
  };
  EXPECT_THAT(list(0, {1, 2}), ElementsAre(1, 2));
  EXPECT_THAT(list(1, {2, 3}), ElementsAre(-1, 2, 3));
  EXPECT_THAT(list(2, {1, 3}), ElementsAre(1, -1, 3));
  EXPECT_THAT(list(60, {3, 4}), ElementsAre(4, -1, 3));
}

}  // namespace
}  // namespace posescope::test
