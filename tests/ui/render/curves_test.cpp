#include "analysed_clip.h"

namespace posescope::test {
namespace {

TEST(Curves, LeaveAGapWhereAJointIsUnseenAndKeepEveryPeak) {
  std::vector<AngleSample> samples;
  for (const auto& [frame, degrees] : {std::pair(0, 10.F), {1, 20}, {2, NAN}, {3, 30}, {5, 40}})
    samples.push_back({1, {degrees}, frame, static_cast<double>(frame)});
  EXPECT_EQ(stretches_of(samples, 0, 0.1), (std::vector<QPolygonF>{QList<QPointF>{{0, 10}, {1, 20}},
                                                                   QList<QPointF>{{3, 30}}, QList<QPointF>{{5, 40}}}));

  samples.clear();
  for (int frame = 0; frame < 10'000; ++frame)
    samples.push_back({1, {frame == 4321 ? 170.F : frame == 777 ? 5.F : 90.F}, frame, static_cast<double>(frame)});
  const QPolygonF line = stretches_of(samples, 0, 100).at(0);
  EXPECT_LE(line.size(), 200);
  EXPECT_EQ(line.boundingRect().top(), 5);
  EXPECT_EQ(line.boundingRect().bottom(), 170);
}

}  // namespace
}  // namespace posescope::test
