#include "hindsight/subjects.h"

#include "poses.h"
#include "support.h"

namespace posescope::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

struct Visit {
  int id;
  Period period;
  float x = 320, score = 0.9F;
};

Subjects chosen_from(const std::vector<Visit>& visits, const TrackerOptions& options = {}) {
  Subjects subjects(0.5F, options);
  const cv::Mat image(360, 640, CV_8UC3);
  for (int index = 0; index < 300; ++index) {
    const Frame frame{.image = image, .index = index, .time = index / 30.0};
    std::vector<Detection> people;
    for (const Visit& visit : visits) {
      if (frame.time < visit.period.start || frame.time >= visit.period.end) continue;
      people.emplace_back(with_id(pose_at({visit.x, 180}), visit.id)).score = visit.score;
    }
    subjects.see(people, frame);
  }
  subjects.choose();
  return subjects;
}

TEST(Subjects, ABriefOrDoubtfulTrackIsNobodyAndTheRestAreNumberedAsTheyCome) {
  const std::vector<Visit> visits{{9, {1, 2}}, {8, {0, 0.1}}, {7, {3, 4}, 320, 0.3F}, {6, {5, 9}, 320, 0.3F}};
  EXPECT_THAT(chosen_from(visits).numbering(), ElementsAre(Pair(6, 2), Pair(9, 1)));
  EXPECT_EQ(chosen_from(visits, {.boxes = {Box(0, 0, 9, 9)}}).numbering().size(), 4) << "the user has chosen them";
}

TEST(Subjects, APlaceGoesToTheWholeClipsSubjectAndNotToWhoeverCameFirst) {
  const Subjects subjects = chosen_from({{1, {0, 4}, 60}, {2, {1, 10}}, {3, {5, 6}}}, {.max_people = 1});
  EXPECT_THAT(subjects.numbering(), ElementsAre(Pair(2, 1)));
}

TEST(Subjects, PeopleWhoTakeTurnsShareAPlaceAndNeverOverfillIt) {
  const Subjects subjects = chosen_from({{1, {0, 6}}, {2, {5, 10}}}, {.max_people = 1});
  EXPECT_TRUE(subjects.keeps(1, 5.5));
  EXPECT_FALSE(subjects.keeps(2, 5.5));
  EXPECT_TRUE(subjects.keeps(2, 7));
}

}  // namespace
}  // namespace posescope::test
