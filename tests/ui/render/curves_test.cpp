#include "analysed_clip.h"

namespace posescope::test {
namespace {

TEST(Curves, LeaveAGapWhereAJointIsUnseenAndKeepEveryPeak) {
  std::vector<CurvePoint> points{{0, 0, 10}, {1, 1, 20}, {3, 3, 30}, {5, 5, 40}};
  EXPECT_EQ(stretches_of(points, 0.1), (std::vector<QPolygonF>{QList<QPointF>{{0, 10}, {1, 20}},
                                                               QList<QPointF>{{3, 30}}, QList<QPointF>{{5, 40}}}));

  points.clear();
  for (int frame = 0; frame < 10'000; ++frame)
    points.push_back({frame, static_cast<double>(frame), frame == 4321 ? 170.0 : frame == 777 ? 5.0 : 90.0});
  const QPolygonF line = stretches_of(points, 100).at(0);
  EXPECT_LE(line.size(), 200);
  EXPECT_EQ(line.boundingRect().top(), 5);
  EXPECT_EQ(line.boundingRect().bottom(), 170);
}

}  // namespace
}  // namespace posescope::test
