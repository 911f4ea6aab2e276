#include "hindsight/tracklets.h"

#include "poses.h"
#include "support.h"
#include "tracking/scene.h"

namespace posescope::test {
namespace {

struct Walker {
  int forward_id;
  float x;
  cv::Scalar colour;
};

const cv::Scalar red{40, 40, 200}, blue{200, 60, 40};

/// Plays a clip in which the forward pass saw these people at each time.
class Walk {
 public:
  Walk(int fps, double seconds, const std::function<std::vector<Walker>(float)>& walkers_at, double cut = -1)
      : fps_(fps) {
    const cv::Mat background = room(1)(cv::Rect({}, frame_size));
    for (int64_t index = 0; index < frame_at(seconds); ++index) {
      const Frame frame{.image = background.clone(), .index = index, .time = static_cast<double>(index) / fps};
      std::vector<Detection> people;
      for (const Walker& walker : walkers_at(static_cast<float>(frame.time))) {
        people.push_back(with_id(pose_at({walker.x, 180}), walker.forward_id));
        cv::rectangle(frame.image, expanded(people.back().box, 12), walker.colour, cv::FILLED);
      }
      if (index == frame_at(cut)) tracklets_.end_shot();
      tracklets_.see(people, frame);
    }
    tracklets_.end_shot();
  }

  int who(int forward_id, double time) const { return tracklets_.stretch_of(forward_id, frame_at(time)).person; }

 private:
  int64_t frame_at(double time) const { return std::llround(time * fps_); }

  int fps_;
  Tracklets tracklets_{false};
};

TEST(Tracklets, PeopleInOneUniformAreJoinedByTheirCoursesAtAnyFrameRate) {
  const auto crossing_unseen = [](float time) -> std::vector<Walker> {
    if (time >= 2 && time < 3) return {};
    const int first_id = time < 2 ? 1 : 3;
    return {{first_id, 70 + 100 * time, red}, {first_id + 1, 570 - 100 * time, red}};
  };
  for (const int fps : {6, 30, 60}) {
    const Walk clip(fps, 5, crossing_unseen);
    EXPECT_EQ(clip.who(1, 1), clip.who(3, 4)) << fps;
    EXPECT_EQ(clip.who(2, 1), clip.who(4, 4)) << fps;
    EXPECT_NE(clip.who(1, 1), clip.who(2, 1)) << fps;
  }
}

TEST(Tracklets, TracksThatChangedHandsGoBackToTheirPeople) {
  const Walk clip(30, 5, [](float time) -> std::vector<Walker> {
    const bool have_met = time >= 2.5F;
    const Walker behind{have_met ? 2 : 1, 70 + 100 * time, red}, in_front{have_met ? 1 : 2, 570 - 100 * time, blue};
    if (std::abs(behind.x - in_front.x) < 40) return {in_front};
    return {behind, in_front};
  });
  EXPECT_EQ(clip.who(1, 1), clip.who(2, 4));
  EXPECT_EQ(clip.who(2, 1), clip.who(1, 4));
  EXPECT_NE(clip.who(1, 1), clip.who(1, 4));
}

/// One person in red leaves after 2 s, and one comes in elsewhere after 10 s.
std::vector<Walker> two_visits(float time, const cv::Scalar& second_colour) {
  if (time < 2) return {{1, 100, red}};
  if (time >= 10) return {{2, 500, second_colour}};
  return {};
}

TEST(Tracklets, SomeoneWhoComesBackIsKnownOnlyIfThatIsSure) {
  const auto is_known = [](const Walk& clip) { return clip.who(1, 1) == clip.who(2, 11); };
  const auto the_same = [](float time) { return two_visits(time, red); };
  const auto another = [](float time) { return two_visits(time, blue); };
  const auto beside_a_twin = [](float time) {
    std::vector<Walker> walkers = two_visits(time, red);
    if (time < 2) walkers.push_back({3, 300, red});
    return walkers;
  };
  EXPECT_TRUE(is_known(Walk(10, 12, the_same)));
  EXPECT_FALSE(is_known(Walk(10, 12, another)));
  EXPECT_FALSE(is_known(Walk(10, 12, beside_a_twin)));
  EXPECT_FALSE(is_known(Walk(10, 12, the_same, 5))) << "there is a cut between";
}

TEST(Tracklets, SomeoneWhoStaysForMinutesStaysOnePerson) {
  const Walk clip(2, 200, [](float) { return std::vector<Walker>{{1, 300, red}}; });
  EXPECT_EQ(clip.who(1, 0), clip.who(1, 199));
}

}  // namespace
}  // namespace posescope::test
