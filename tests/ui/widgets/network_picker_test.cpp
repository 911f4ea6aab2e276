#include <QDialog>
#include <QLineEdit>

#include "fixture.h"
#include "pretend_hub.h"

namespace posescope::test {
namespace {

class Choosing : public Window {
 protected:
  bool runs(size_t lane, const std::string& model, const std::string& detector) {
    return until([&] {
      return view.lanes.size() > lane && view.lanes[lane].result && view.lanes[lane].info.model == model &&
             view.lanes[lane].info.detector == detector;
    });
  }

  static void pick(QComboBox* picker, const QString& text) {
    picker->showPopup();
    auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
    for (QAction* entry : menu->findChildren<QAction*>()) {
      if (entry->text().section('\t', 0, 0) == text) entry->trigger();
    }
    menu->close();
    QApplication::sendPostedEvents();
  }

  /// The texts of the open list, or of a group in it.
  static QStringList entries(QComboBox* picker, const QString& group = {}) {
    picker->showPopup();
    auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
    QList<QAction*> actions = menu->actions();
    if (!group.isEmpty()) actions = (*std::ranges::find(actions, group, &QAction::text))->menu()->actions();
    QStringList texts;
    for (const QAction* entry : actions) texts << entry->text();
    menu->close();
    return texts;
  }

  void take_advice(const QString& label) {
    auto* advice = pane(0)->findChild<QToolButton*>("Advice");
    ASSERT_TRUE(until([&] { return advice->isVisible() && advice->text() == label; }));
    QTest::mouseClick(advice, Qt::LeftButton);
  }

  PretendHub hub{tiny_published};
};

TEST_F(Choosing, AViTPoseLaneOffersARealDetector) {
  // The pretend detector sees people everywhere, and the second lane would look at each.
  start("demo", {{ModelSpec(checkpoint("simple")), "cpu"}, {"blazepose", "cpu"}},
        {.pose = {.tracking = {.max_people = 2}}});
  take_advice("Find more people");
  EXPECT_TRUE(runs(0, checkpoint("simple"), "yolox-tiny") && runs(1, "blazepose", "yolox-tiny"));
}

TEST_F(Choosing, TheDetectorIsPickedForAllLanes) {
  start("demo");
  auto* picker = window->findChild<QComboBox*>("Detector");
  pick(picker, "YOLOX-nano");
  EXPECT_TRUE(runs(0, "blazepose", "yolox-nano") && runs(1, "blazepose", "yolox-nano"));
  const QStringList first_level = entries(picker);
  EXPECT_TRUE(first_level.contains("YOLOX-nano\t38.9 AP for people · 4 MB")) << "once it is here";
  EXPECT_TRUE(entries(picker, "Download YOLOX").contains("YOLOX-x\t61.3 AP for people · 396 MB"));
  pick(picker, picker->itemText(picker->findData("")));
  EXPECT_TRUE(runs(1, "blazepose", "blazepose"));
}

TEST_F(Choosing, WhatCanRunComesFirstAndTheRestLiesBelowWithItsReason) {
  start("");
  window->screenshot();
  auto *backends = pane(0)->findChild<QComboBox*>("Backend"), *models = pane(0)->findChild<QComboBox*>("Model");
  for (const Backend& backend : all_backends()) {
    const QString reason = qt(backend.unavailable_reason());
    EXPECT_EQ(entries(backends).contains(qt(backend.title)), reason.isEmpty()) << backend.name;
    if (reason.isEmpty()) continue;
    EXPECT_TRUE(entries(backends, "Can't run here").contains(qt(backend.title) + "\t" + reason)) << backend.name;
  }
  EXPECT_LT(entries(models).size(), 12);
  EXPECT_THAT(entries(models)[0].toStdString(), testing::MatchesRegex("BlazePose\t.* AP .* MB"));
  EXPECT_EQ(entries(models, "Download ViTPose").size(), 6);
}

TEST_F(Choosing, EachLaneHasItsOwnModelsDetector) {
  start("demo", {{"blazepose", "cpu"}, {"rtmpose-t", "cpu"}});
  ASSERT_TRUE(runs(1, "rtmpose-t", "yolox-tiny") && runs(0, "blazepose", "blazepose"));
  EXPECT_EQ(view.header().lanes[1].detector, "yolox-tiny");
}

TEST_F(Choosing, ADroppedModelOpensInALaneAndItsSettingsCanBeChanged) {
  start("demo");
  ASSERT_TRUE(runs(1, "blazepose", "blazepose"));
  drop({network("heatmaps")}, pane(1)->mapTo(window.get(), QPoint(99, 99)));
  EXPECT_TRUE(runs(1, network("heatmaps"), "blazepose"));
  drop({network("simcc17")}, {5, 5});
  ASSERT_TRUE(runs(2, network("simcc17"), "blazepose"));
  ASSERT_TRUE(until([&] {
    return !view.lanes[2].result->people.empty() && window->findChildren<LanePane*>().size() == 3 &&
           pane(2)->toolTip().contains("order=rgb");
  }));
  EXPECT_EQ(view.lanes[2].result->people[0].heatmaps.maps.shape, (Shape{17, 16, 8}));

  QTimer::singleShot(1, [] {
    auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
    EXPECT_NE(dialog->findChild<QLineEdit*>("mean"), nullptr);
    dialog->findChild<QComboBox*>("order")->setCurrentText("bgr");
    dialog->accept();
  });
  pick(pane(2)->findChild<QComboBox*>("Model"), "Input settings…");
  EXPECT_TRUE(runs(2, network("simcc17") + ":order=bgr", "blazepose"));
}

TEST_F(Choosing, ALaneSaysWhenItsModelMissedTheKnownPicture) {
  start("demo", {{ModelSpec(known_network("scattered.onnx")), "cpu"}, {ModelSpec(known_network("bgr.onnx")), "cpu"}});
  pause_at(0);
  EXPECT_THAT(pane(0)->findChild<FrameView*>()->accessibleDescription().toStdString(),
              testing::AllOf(HasSubstr("can't be trusted"), HasSubstr("may be a detector")));
  EXPECT_EQ(pane(1)->findChild<FrameView*>()->accessibleDescription().trimmed(), "");
  EXPECT_THAT(pane(1)->toolTip().toStdString(), HasSubstr("bgr.onnx:order=bgr"));
}

TEST_F(Window, ALaneKeepsItsModelIfTheNextCannotBeHad) {
  const Variable offline("HF_HUB_OFFLINE", "1"), no_cache("XDG_CACHE_HOME", home.path);
  start("demo", {{"blazepose", "cpu"}, {"blazepose", "ane-sim"}}, {}, true);
  pause_at(0);
  const std::vector<LaneSpec> working = window->session().lanes().specs();
  window->session().lanes().change_all([](LaneSpec& spec) { spec.model = "rtmpose-m"; });
  pause_at(1);
  for (const LaneView& lane : view.lanes) {
    EXPECT_THAT(lane.message, HasSubstr("could not be loaded"));
    EXPECT_EQ(lane.result->people.size(), 1);
  }
  EXPECT_EQ(window->session().lanes().specs(), working);
  window.reset();
  EXPECT_THAT(load_settings().lanes, testing::Each(testing::Field(&LaneSpec::model, ModelSpec("blazepose"))));
}

}  // namespace
}  // namespace posescope::test
