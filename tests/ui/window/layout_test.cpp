#include <QToolBar>

#include "fixture.h"

namespace posescope::test {
namespace {

using Layout = Window;

TEST_F(Layout, PresentingLeavesOnlyThePanesUntilEscape) {
  start(portrait());
  pause_at(0);
  const auto others_show = [&] {
    window->screenshot();
    return std::array{window->findChild<QToolBar*>()->isVisible(), find<Transport>()->isVisible(),
                      find<LatencyTable>()->isVisible(), find<HeatmapGrid>()->isVisible(),
                      pane(0)->findChild<QComboBox*>("Backend")->isVisible()};
  };
  press(Qt::Key_F5);
  EXPECT_TRUE(window->isFullScreen());
  EXPECT_THAT(others_show(), testing::Each(false));
  activate();
  press(Qt::Key_Escape);
  EXPECT_FALSE(window->isFullScreen());
  EXPECT_THAT(others_show(), testing::Each(true));
  press(Qt::Key_F11);
  activate();
  press(Qt::Key_Escape);
  EXPECT_FALSE(window->isFullScreen());
}

TEST_F(Layout, UprightLanesStandInARowWithWholePickers) {
  start(portrait(), {{"blazepose", "cpu"}, {"blazepose", "ane-sim"}, {"blazepose", "cpu"}});
  pause_at(0);
  for (const bool with_curves : {false, true}) {
    action("Angles")->setChecked(with_curves);
    window->screenshot();
    for (int lane = 0; lane < 3; ++lane) {
      EXPECT_EQ(pane(lane)->y(), 0);
      EXPECT_GT(pane(lane)->findChild<FrameView*>()->transform().m11() * 316, 170);
      for (const QComboBox* picker : pane(lane)->findChildren<QComboBox*>())
        EXPECT_EQ(picker->width(), picker->sizeHint().width());
    }
  }
}

TEST_F(Layout, PanelsKeepTheSizeThatTheyAreDraggedTo) {
  const auto open = [&] {
    start("", {{"blazepose", "cpu"}}, {}, true);
    window->screenshot();
    return find<HeatmapGrid>()->width();
  };
  const int usual = open();
  drag(window->findChild<Divider*>("lanes")->handle(1), {-200, 0});
  window->screenshot();
  EXPECT_NEAR(find<HeatmapGrid>()->width(), usual + 200, 2);
  EXPECT_NEAR(open(), usual + 200, 2);
}

TEST_F(Layout, FourLanesFitALaptopsScreen) {
  MainWindow four({}, {.lanes = std::vector<LaneSpec>(4, {"blazepose", "cpu"})}, false);
  four.resize(1280, 680);
  four.show();
  EXPECT_EQ(four.screenshot().deviceIndependentSize(), QSizeF(1280, 680));
}

}  // namespace
}  // namespace posescope::test
