#include "render/angle_marks.h"

#include "fixture.h"

namespace posescope::test {
namespace {

using AngleMarks = Window;

TEST_F(AngleMarks, AngleLabelsKeepApartAndOnTheirOwnSide) {
  start("demo", {{"blazepose", "cpu"}});
  size_t placed = 0;
  for (const int frame : {0, 52, 100}) {
    pause_at(frame);
    const std::vector<Detection>& people = view.lanes[0].result->people;
    for (const double scale : {0.1, 0.5, 1.5, -1.5}) {
      const QTransform seen = QTransform::fromScale(scale, std::abs(scale));
      std::vector<AngleLabel> labels;
      for (const Detection& person : people) {
        const size_t before = labels.size();
        place_angle_labels(person, people, seen, seen.mapRect(QRectF(0, 0, 1768, 994)), {}, 1, labels);
        for (const AngleLabel& label : std::span(labels).subspan(before)) {
          const int joint = person.skeleton->find(vertex_of(label.angle));
          const auto distance = [&](int to) {
            return QLineF(label.place.center(), seen.map(to_qt(person.keypoints[to].at))).length();
          };
          EXPECT_LT(distance(joint), 60);
          if (person.keypoints[person.skeleton->opposite(joint)].score > 0.9)
            EXPECT_LE(distance(joint), distance(person.skeleton->opposite(joint)));
          EXPECT_EQ(std::ranges::count_if(labels,
                                          [&](const AngleLabel& other) { return other.place.intersects(label.place); }),
                    1);
        }
      }
      if (scale == 0.1) EXPECT_THAT(labels, testing::IsEmpty());
      placed += labels.size();
    }
  }
  EXPECT_GT(placed, 40);
}

}  // namespace
}  // namespace posescope::test
