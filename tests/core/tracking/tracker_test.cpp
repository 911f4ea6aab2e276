#include "tracking/tracker.h"

#include <opencv2/imgproc.hpp>

#include "poses.h"
#include "scene.h"
#include "support.h"

namespace posescope::test {
namespace {

using testing::ElementsAre;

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
  IdTracker tracker;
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
  tracker = IdTracker({.boxes = {{280, 120, 40, 120}}});
  EXPECT_THAT(ids({{{300, 180}, red}}), ElementsAre(1));
  while (frame < 150) ASSERT_THAT(ids({{{300, 180}, blue, 1}}), ElementsAre());
  EXPECT_THAT(ids({{{300, 180}, red, 1}}), ElementsAre(1));
}

TEST_F(Tracking, TheLimitKeepsTheLargeAndTheCentralAndHoldsTheirPlace) {
  tracker = IdTracker({.max_people = 1});
  EXPECT_THAT(ids({{{40, 180}, red}, {{300, 180}, blue}}), ElementsAre(1));
  EXPECT_EQ(x_of_first(), 300);
  EXPECT_THAT(ids({{{300, 180}, blue, 1}, {{380, 180}, red, {}, 1.3F}}), ElementsAre(1));
  EXPECT_THAT(ids({{{380, 180}, red, {}, 1.3F}}), ElementsAre()) << "a gap, not a stand-in";
  const auto beside_a_giant = [&] { return ids({{{300, 180}, blue, 1}, {{400, 180}, red, {}, 2.5F}}); };
  for (int turn = 0; turn < 10; ++turn) EXPECT_THAT(beside_a_giant(), ElementsAre(1)) << "a glimpse evicts nobody";
  for (int turn = 0; turn < 10; ++turn) beside_a_giant();
  EXPECT_THAT(ids({{{400, 180}, red, {}, 2.5F}}), ElementsAre(2));
  EXPECT_EQ(x_of_first(), 400);
}

}  // namespace
}  // namespace posescope::test
