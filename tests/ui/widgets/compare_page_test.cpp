#include <QHeaderView>
#include <opencv2/core.hpp>

#include "fixture.h"
#include "poses.h"

namespace posescope::test {
namespace {

struct Comparing : Window {
  /// The square in which the tiny networks know the demo clip's man.
  std::string man() const {
    EXPECT_EQ(
        shell(home, "ffmpeg -i \"$DEMO\" -frames:v 1 -vf format=rgb24,crop=517:517:397:5,setsar=1 man.png").status, 0);
    return home / "man.png";
  }
};

TEST_F(Comparing, CompareShowsLayersAndTheValueUnderTheCursor) {
  start("demo");
  pause_at(100);
  press(Qt::Key_C);
  ASSERT_TRUE(until([&] { return find<QTreeWidget>()->topLevelItemCount() > 50; }));
  EXPECT_TRUE(window->findChild<QLabel*>("Badge")->text() == "Warning");
  const QTreeWidgetItem* stem = find<QTreeWidget>()->topLevelItem(0);
  EXPECT_THAT(stem->text(1).toStdString(), HasSubstr("conv"));
  EXPECT_THAT(stem->text(2).toStdString(), testing::StartsWith("128×128×"));
  press(Qt::Key_J);
  const Point nose = view.lanes[0].result->people[0].keypoints[0].at;
  const auto* picture = find<DifferenceView>();
  EXPECT_THAT(picture->reading_at(picture->transform().map(QPointF(nose.x, nose.y))).toStdString(),
              testing::ContainsRegex("^nose:  A 0\\.[3-9].* B 0\\.[3-9]"));
}

TEST_F(Comparing, TheTableSortsByAnyColumnAndShowsEachNetwork) {
  start("demo");
  pause_at(100);
  press(Qt::Key_C);
  QTreeWidget* table = find<QTreeWidget>();
  ASSERT_TRUE(until([&] { return table->topLevelItemCount() > 50; }));
  window->screenshot();
  const QString first = table->topLevelItem(0)->text(0);
  const auto click = [&](int column) {
    QTest::mouseClick(table->header()->viewport(), Qt::LeftButton, {},
                      {table->header()->sectionViewportPosition(column) + table->columnWidth(column) / 2, 8});
  };
  for (int column = 3; column < table->columnCount(); ++column) {
    click(column);
    EXPECT_TRUE(table->headerItem()->text(column).startsWith("↓"));
    std::vector<double> numbers;
    for (int row = 0; row < table->topLevelItemCount(); ++row)
      numbers.push_back(table->topLevelItem(row)->text(column).toDouble());
    EXPECT_TRUE(std::ranges::is_sorted(numbers, std::greater()) && numbers.front() > numbers.back()) << column;
  }
  for (int more = 0; more < 2; ++more) click(table->columnCount() - 1);
  EXPECT_EQ(table->topLevelItem(0)->text(0), first);

  auto* network = window->findChild<QComboBox*>("Network to compare");
  QTest::keyClick(network, Qt::Key_Down);
  EXPECT_THAT(network->currentText().toStdString(), HasSubstr("detector"));
  EXPECT_NE(table->topLevelItem(0)->text(0), first);
}

TEST_F(Comparing, ACopyThatSeesNobodyHasItsLayersCompared) {
  const std::string file = known_network("coarse.onnx");
  start(man(), {{ModelSpec(file + ":precision=float"), "cpu"}, {ModelSpec(file), "cpu"}});
  pause_at(0);
  press(Qt::Key_C);
  const QLabel* verdict = window->findChild<QLabel*>("Verdict");
  ASSERT_TRUE(until([&] { return !verdict->text().isEmpty() && !verdict->text().startsWith("Comparing"); }));
  EXPECT_THAT(verdict->text().toStdString(), HasSubstr("its scale is 2.7"));
  EXPECT_EQ(window->findChild<QLabel*>("Badge")->text(), "Fail");
  EXPECT_GT(find<QTreeWidget>()->topLevelItemCount(), 2);
}

TEST_F(Comparing, TwoFilesOfOneNetworkGetTheSameCrops) {
  const std::string file = known_network("bgr.onnx");
  start(man(), {{ModelSpec(file), "cpu"}, {ModelSpec(file + ":padding=1.4"), "cpu"}});
  pause_at(0);
  ASSERT_NE(view.lanes[0].result->people.at(0).crop, view.lanes[1].result->people.at(0).crop);
  press(Qt::Key_C);
  EXPECT_TRUE(until([&] { return find<DifferenceView>()->shows_heatmaps(); }));
}

TEST_F(Comparing, AnyTwoLanesAndAnyPerson) {
  start("demo", {{"blazepose", "cpu"}, {"blazepose", "ane-sim"}, {"blazepose", "cpu"}});
  pause_at(100);
  press(Qt::Key_C);
  auto* person = window->findChild<QComboBox*>("Person to compare");
  const QLabel* badge = window->findChild<QLabel*>("Badge");
  QTest::keyClick(window->findChild<QComboBox*>("Lane B"), Qt::Key_Down);
  EXPECT_TRUE(until([&] { return badge->text() == "Not checked"; })) << "one network on one backend can't differ";
  EXPECT_THAT(pane(2)->accessibleDescription().toStdString(), HasSubstr("can't differ"));
  QTest::keyClick(window->findChild<QComboBox*>("Lane A"), Qt::Key_Down);
  EXPECT_THAT(find<ComparePage>()->results(),
              testing::ElementsAre(view.lanes[1].result.get(), view.lanes[2].result.get()));

  const std::vector<Detection>& people = view.lanes[1].result->people;
  EXPECT_EQ(person->currentText(), QString("Person #%1").arg(people.at(0).id.value()));
  QTest::keyClick(person, Qt::Key_Down);
  EXPECT_EQ(window->state().overlay().selected, people.at(1).id);
  EXPECT_EQ(person->currentText(), QString("Person #%1").arg(people[1].id.value()));
}

TEST_F(Comparing, JointsThatOnlyOneLaneSeesComeFirst) {
  Detection a = pose_at({100, 100}), b = a;
  a.keypoints[5].score = b.keypoints[9].score = 0;
  DifferenceTable table;
  table.offer_layers(false);
  table.take_joints(&a, &b);
  std::vector<std::string> rows;
  for (int row = 0; row < 3; ++row) {
    const QTreeWidgetItem* item = table.findChild<QTreeWidget*>()->topLevelItem(row);
    rows.push_back((item->text(0) + ": " + item->text(1)).toStdString());
  }
  EXPECT_THAT(rows, testing::ElementsAre("left_shoulder: only B sees it", "left_wrist: only A sees it", "nose: 0.00"));
}

TEST_F(Comparing, CompareGivesJointDistancesAcrossModels) {
  start(man(), {{"blazepose", "cpu"}, {ModelSpec(known_network("heatmaps.onnx")), "cpu"}});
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
