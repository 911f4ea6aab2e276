#include "fixture.h"
#include "squares.h"

namespace posescope::test {
namespace {

TEST_F(Window, ShowsAndComparesMadeUpModelsAndRemembersTheirDetector) {
  const std::vector<LaneSpec> lanes{{"stick", "cpu", "spots"}, {"stick", "reference", "spots"}};
  start(write_squares(home), lanes, {.pose = {.smooth = false}}, true);
  window->session().lanes().add({"one-stage-stick", "cpu"});
  pause_at(5);
  for (const LaneView& lane : view.lanes) {
    ASSERT_EQ(lane.result->people.size(), 2);
    for (const Detection& person : lane.result->people) {
      const Point at = person.keypoints[person.skeleton->find("centre")].at;
      EXPECT_LT(cv::norm(at - Point(square_centres(5)[at.x < 128 ? 0 : 1])), 3);
    }
  }
  EXPECT_THAT(pane(1)->accessibleDescription().toStdString(), HasSubstr("Agrees with the first lane"));
  press(Qt::Key_W, Qt::ControlModifier);
  for (const Qt::Key key : {Qt::Key_A, Qt::Key_J, Qt::Key_P, Qt::Key_C}) press(key);
  EXPECT_TRUE(until([&] { return window->findChild<QLabel*>("Badge")->text() == "Pass"; }));
  window->screenshot();

  for (size_t step = 0; step < all_backends().size(); ++step)
    QTest::keyClick(pane(1)->findChild<QComboBox*>("Backend"), Qt::Key_Down);
  pause_at(5);
  start("", {}, {}, true);
  EXPECT_THAT(window->session().lanes().specs(), testing::ElementsAre(lanes[0], LaneSpec{"stick", "ane-sim", "spots"}));
}

}  // namespace
}  // namespace posescope::test
