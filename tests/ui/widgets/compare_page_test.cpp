#include <opencv2/core.hpp>

#include "fixture.h"

namespace posescope::test {
namespace {

using Comparing = Window;

TEST_F(Comparing, CompareShowsLayersAndTheValueUnderTheCursor) {
  start("demo");
  pause_at(100);
  press(Qt::Key_C);
  ASSERT_TRUE(until([&] { return find<QTreeWidget>()->topLevelItemCount() > 50; }));
  EXPECT_TRUE(window->findChild<QLabel*>("Verdict")->text().startsWith("Warning"));
  press(Qt::Key_J);
  const Point nose = view.lanes[0].result->people[0].keypoints[0].at;
  const auto* picture = find<DifferenceView>();
  EXPECT_THAT(picture->reading_at(picture->transform().map(QPointF(nose.x, nose.y))).toStdString(),
              testing::ContainsRegex("^nose:  A 0\\.[3-9].* B 0\\.[3-9]"));
}

TEST_F(Comparing, CompareGivesJointDistancesAcrossModels) {
  start(portrait(), {{"blazepose", "cpu"}, {ModelSpec(checkpoint("simple")), "cpu"}});
  pause_at(0);
  press(Qt::Key_C);
  ASSERT_TRUE(until([&] { return find<QTreeWidget>()->topLevelItemCount() > 0; }));
  const QTreeWidgetItem* nose = find<QTreeWidget>()->topLevelItem(0);
  const auto measured = [&](int lane) { return view.lanes[lane].result->people.at(0).measured()[0].at; };
  EXPECT_EQ(nose->text(0), "nose");
  EXPECT_NEAR(nose->text(1).toDouble(), cv::norm(measured(0) - measured(1)), 0.006);
  EXPECT_THAT(window->findChild<QLabel*>("Verdict")->text().toStdString(), HasSubstr("px apart on average"));
}

}  // namespace
}  // namespace posescope::test
