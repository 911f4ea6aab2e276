#include "analysed_clip.h"
#include "base/text.h"

namespace posescope::test {
namespace {

using testing::ElementsAre;
using TimelineWidgets = AnalysedClip;

TEST_F(TimelineWidgets, TheRangeHoldsForPlayingTheTableAndExports) {
  open_clip();
  pause_at(10);
  EXPECT_EQ(window->findChild<QLabel*>("Time")->text(), "0:00.333 / 0:00.967\nframe 10");
  press(Qt::Key_I);
  pause_at(14);
  for (const Qt::Key key : {Qt::Key_O, Qt::Key_Home, Qt::Key_R}) press(key);
  ASSERT_TRUE(at(10));
  press(Qt::Key_Space);
  ASSERT_TRUE(until([&] { return !view.player.playing; }));
  ASSERT_TRUE(at(14)) << "without the loop, it stops at the out point";

  press(Qt::Key_P);
  const int id = window->document().person().value();
  export_as({}, home / "one.csv");
  Extent knee;
  std::vector<int64_t> frames;
  for (const auto& [frame, rows] : angle_rows(contents(home / "one.csv"))) {
    frames.push_back(frame);
    ASSERT_THAT(rows, ElementsAre(testing::StartsWith(fmt::format("{},", id))));
    knee.add(std::stof(split(*rows.begin(), ',').at(1 + knees)));
  }
  EXPECT_THAT(frames, ElementsAre(10, 11, 12, 13, 14));
  EXPECT_EQ(find<CurvesPanel>()->measurements().charts[0].curves[0].extent.least, knee.least);
  EXPECT_EQ(find<CurvesPanel>()->measurements().charts[0].curves[0].extent.most, knee.most);
}

TEST_F(TimelineWidgets, InAndOutTakeTheFrameThatIsBeingSought) {
  open_clip();
  player().seek(9);
  action("In")->trigger();
  player().seek(21);
  action("Out")->trigger();
  const PlayMode mode = player().status().mode;
  EXPECT_EQ(std::pair(mode.first, mode.last), (std::pair<int64_t, int64_t>(9, 21)));
}

TEST_F(TimelineWidgets, SpeedsGoFromATenthToDouble) {
  open_clip();
  for (const auto& [key, limit] : {std::pair(Qt::Key_BracketLeft, 0.1), {Qt::Key_BracketRight, 2}}) {
    for (int turn = 0; turn < 8; ++turn) press(key);
    EXPECT_EQ(player().status().mode.speed, limit);
  }
}

TEST_F(TimelineWidgets, DraggingScrubsAndTheCurvesZoomAndSeek) {
  open_clip();
  auto* timeline = find<Timeline>();
  QTest::mousePress(timeline, Qt::LeftButton, {}, timeline->place_of(5).toPoint());
  ASSERT_TRUE(at(5));
  QTest::mouseMove(timeline, timeline->place_of(21).toPoint());
  ASSERT_TRUE(at(21));
  QTest::mouseRelease(timeline, Qt::LeftButton);

  auto* curves = find<CurvesPanel>();
  EXPECT_NEAR(curves->period().end - curves->period().start, 29 / 30.0, 1e-3);
  const QPointF third(curves->plot().left() + curves->plot().width() * 9 / 29, curves->plot().center().y());
  QWheelEvent wheel(third, third, {}, {0, 480}, {}, {}, Qt::NoScrollPhase, false);
  QApplication::sendEvent(curves, &wheel);
  EXPECT_LT(curves->period().end - curves->period().start, 0.6);
  QTest::mouseClick(curves, Qt::LeftButton, {}, third.toPoint());
  EXPECT_TRUE(at(9)) << "the time under the mouse stays there";
}

}  // namespace
}  // namespace posescope::test
