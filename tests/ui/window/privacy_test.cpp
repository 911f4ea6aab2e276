#include <QSettings>
#include <QStatusBar>

#include "fixture.h"

namespace posescope::test {
namespace {

using PrivacyInWindow = Window;

TEST_F(PrivacyInWindow, ALaneWithNoPosesShowsNoFace) {
  start(portrait(), {{"blazepose", "cpu"}, {"lost.tflite", "cpu"}});
  pause_at(0);
  auto* frame = pane(1)->findChild<FrameView*>();
  const QRect top = frame->transform().mapRect(QRectF(0, 0, 316, 100)).toRect();
  const auto detail = [&] {
    const QImage image = frame->grab(top).toImage();
    double sum = 0;
    for (int y = 1; y < image.height(); ++y) sum += std::abs(qGray(image.pixel(20, y)) - qGray(image.pixel(20, y - 1)));
    return sum;
  };
  const double sharp = detail();
  press(Qt::Key_V);
  EXPECT_LT(detail(), sharp / 4);
  EXPECT_THAT(window->statusBar()->currentMessage().toStdString(), HasSubstr("Only the bodies"));
}

TEST_F(PrivacyInWindow, PrivacyOnAPausedFrameStillShowsTheBodies) {
  ASSERT_EQ(shell(home, "posescope run -o near.jsonl " + portrait()).status, 0);
  for (const char* source : {"near.mp4", "near.jsonl"}) {
    start(home / source);
    pause_at(2);
    ASSERT_FALSE(view.lanes[0].result->faces);
    press(Qt::Key_V);
    EXPECT_TRUE(until([&] {
      return std::ranges::all_of(view.lanes, [](const LaneView& lane) { return lane.result && lane.result->faces; });
    })) << source;
    EXPECT_EQ(view.lanes[0].result->frame.index, 2);
  }
}

TEST_F(PrivacyInWindow, PrivacyIsStoredAtOnceAndOutlastsAnotherWindow) {
  auto other = std::make_unique<MainWindow>(SessionOptions(), Settings{.lanes = {{"blazepose", "cpu"}}}, true);
  start("", {{"blazepose", "cpu"}}, {}, true);
  press(Qt::Key_V);
  EXPECT_THAT(contents(QSettings().fileName().toStdString()), HasSubstr("faces=true"));
  window.reset();
  other.reset();
  start("", {{"blazepose", "cpu"}}, {}, true);
  EXPECT_EQ(window->state().privacy(), Privacy::faces);
}

}  // namespace
}  // namespace posescope::test
