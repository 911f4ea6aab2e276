#include <QToolBar>

#include "fixture.h"
#include "server.h"

namespace posescope::test {
namespace {

using Layout = Window;

TEST_F(Layout, EachWorkspaceIsOneClickAwayAndHasOnlyItsOwnPanels) {
  start(portrait());
  pause_at(0);
  const auto click = [&](const char* bar, const char* name) {
    for (QToolButton* button : window->findChild<QFrame*>(bar)->findChildren<QToolButton*>()) {
      if (button->text() == name && button->isVisible()) QTest::mouseClick(button, Qt::LeftButton);
    }
  };
  const auto shown = [&] {
    window->screenshot();
    std::string names;
    for (const auto& [name, widget] :
         std::initializer_list<std::pair<const char*, QWidget*>>{{"second ", pane(1)},
                                                                 {"grid ", find<HeatmapGrid>()},
                                                                 {"latency ", find<LatencyTable>()},
                                                                 {"timeline ", find<Timeline>()},
                                                                 {"curves ", find<CurvesPanel>()},
                                                                 {"light ", window->findChild<QLabel*>("Recording")}})
      names += widget->isVisible() ? name : "";
    return names;
  };
  const auto controls_show = [&] {
    return std::array{window->findChild<QToolBar*>()->isVisible(), find<Transport>()->isVisible(),
                      pane(0)->findChild<QComboBox*>("Backend")->isVisible()};
  };
  EXPECT_EQ(shown(), "second latency timeline ");
  press(Qt::Key_F5);
  EXPECT_TRUE(window->isFullScreen());
  activate();
  press(Qt::Key_Escape);
  EXPECT_EQ(shown(), "second latency timeline ");
  EXPECT_THAT(controls_show(), testing::Each(true));
  activate();
  press(Qt::Key_G);
  EXPECT_EQ(shown(), "second grid latency timeline ");
  click("Workspaces", "Study");
  EXPECT_EQ(shown(), "timeline curves ");
  click("Workspaces", "Present");
  EXPECT_EQ(shown(), "second ");
  EXPECT_TRUE(window->isFullScreen());
  EXPECT_THAT(controls_show(), testing::Each(false));
  QTest::mouseMove(window->windowHandle(), {300, 300});
  click("Stage", "Clean picture");
  ASSERT_TRUE(at(0));
  click("Stage", "Record");
  EXPECT_EQ(shown(), "light ");
  EXPECT_EQ(pane(0)->findChild<FrameView*>()->size(), window->size());
  activate();
  press(Qt::Key_Escape);
  EXPECT_FALSE(window->isFullScreen());
  EXPECT_EQ(shown(), "timeline curves ");
  press(Qt::Key_F11);
  activate();
  press(Qt::Key_Escape);
  EXPECT_FALSE(window->isFullScreen());
}

TEST_F(Layout, UprightLanesStandInARowWithWholePickers) {
  start(portrait(), {{"blazepose", "cpu"}, {"blazepose", "ane-sim"}, {"blazepose", "cpu"}});
  pause_at(0);
  for (int lane = 0; lane < 3; ++lane) {
    EXPECT_EQ(pane(lane)->y(), 0);
    EXPECT_GT(pane(lane)->findChild<FrameView*>()->transform().m11() * 316, 170);
    for (const QComboBox* picker : pane(lane)->findChildren<QComboBox*>())
      EXPECT_EQ(picker->width(), picker->sizeHint().width());
  }
}

TEST_F(Layout, EachWorkspaceRemembersItsOwnSizesAndSwitches) {
  const auto open = [&] { start("", {{"blazepose", "cpu"}}, {}, true); };
  const auto width_in = [&](const char* workspace) {
    action(workspace)->trigger();
    window->screenshot();
    return find<WorldView>()->width();
  };
  open();
  action("3D")->trigger();
  const int usual = width_in("Lanes");
  drag(window->findChild<Divider*>("lanes")->handle(1), {-200, 0});
  EXPECT_NEAR(width_in("Study"), usual, 2);
  action("Boxes")->trigger();
  open();
  EXPECT_EQ(window->state().workspace(), Workspace::lanes);
  EXPECT_NEAR(width_in("Lanes"), usual + 200, 2);
  EXPECT_FALSE(action("Boxes")->isChecked());
  EXPECT_NEAR(width_in("Study"), usual, 2);
  EXPECT_TRUE(action("Boxes")->isChecked());
}

TEST_F(Layout, ACameraAndAReplayHideWhatMeansNothingForThem) {
  std::atomic<bool> stalled = false;
  const Server camera(mjpeg_camera({cv::Mat3b(96, 128, cv::Vec3b())}, stalled));
  const auto visible = [&](std::initializer_list<const char*> names) {
    window->screenshot();
    return std::ranges::count_if(names, [&](const char* name) { return action(name)->isVisible(); });
  };
  const auto of_a_file = {"Save", "Export…", "In", "Loop", "Next frame", "Name…", "Slow motion…", "Scale from a line…"};
  const auto of_a_model = {"Add lane", "Smooth", "Heatmap", "Heatmap grid", "Hands"};
  start(camera.url(), {{"blazepose", "cpu"}});
  ASSERT_TRUE(until([&] { return view.can_save(); }));
  EXPECT_EQ(visible(of_a_file), 0);
  EXPECT_EQ(visible(of_a_model), of_a_model.size());
  EXPECT_FALSE(find<Transport>()->isVisible());

  window->open(SourceSpec(tests_folder() / "data/releases/6b97539/results.jsonl"));
  ASSERT_TRUE(until([&] { return view.replays(); }));
  analysed();
  EXPECT_TRUE(until([&] { return visible(of_a_file) == std::ssize(of_a_file); }));
  EXPECT_EQ(visible(of_a_model), 0);
  window.reset();
}

TEST_F(Layout, TheFiguresGiveWayBeforeThePictures) {
  start("demo", std::vector<LaneSpec>(4, {"blazepose", "cpu"}));
  pause_at(0);
  const auto picture_at = [&](QSize size) {
    window->resize(size);
    EXPECT_EQ(window->screenshot().deviceIndependentSize(), QSizeF(size));
    const FrameView* view_of_lane = pane(3)->findChild<FrameView*>();
    const QRectF picture = picture_area(view.frame.value(), view_of_lane->transform(), view_of_lane->rect());
    EXPECT_GT(picture.width() * picture.height(), 0.5 * view_of_lane->width() * view_of_lane->height());
    return picture.height();
  };
  EXPECT_GT(picture_at({800, 560}), 130);
  EXPECT_FALSE(find<LatencyTable>()->isVisible());
  EXPECT_GT(picture_at({1280, 720}), 200);
  EXPECT_TRUE(find<LatencyTable>()->isVisible());
}

TEST_F(Layout, FollowFillsEveryPaneWithTheSelectedPerson) {
  start("demo");
  pause_at(100);
  window->state().select_person(1);
  action("Follow")->trigger();
  for (const bool mirror : {false, true}) {
    action("Mirror")->setChecked(mirror);
    for (const int lane : {0, 1}) {
      const FrameView* frame = pane(lane)->findChild<FrameView*>();
      const QRectF person = frame->transform().mapRect(to_qt(view.lanes[lane].result->people.at(0).box));
      EXPECT_TRUE(QRectF(frame->rect()).contains(person));
      EXPECT_GT(std::max(person.height() / frame->height(), person.width() / frame->width()), 0.5);
    }
  }
  action("Fit")->trigger();
  EXPECT_FALSE(action("Follow")->isChecked());
}

TEST_F(Layout, PresentTitlesThePanesByWhatDiffers) {
  const ModelSpec file(known_network("bgr.onnx"));
  const auto titles = [&](const std::vector<LaneSpec>& lanes) {
    start("", lanes);
    window->screenshot();
    return (pane(0)->title() + ", " + pane(1)->title()).toStdString();
  };
  EXPECT_EQ(titles({{"blazepose", "cpu"}, {"blazepose", "ane-sim"}}), "CPU, Neural Engine (simulated)");
  EXPECT_EQ(titles({{"blazepose", "cpu"}, {file, "cpu"}}), "BlazePose, bgr.onnx");
  EXPECT_EQ(titles({{file, "cpu"}, {ModelSpec(file.text + ":padding=2"), "cpu"}}), "bgr.onnx, padding=2");
}

TEST_F(Layout, TheIntroductionIsForTheFirstLaunchAlone) {
  for (const bool first : {true, false}) {
    start("", {{"blazepose", "cpu"}}, {}, true);
    const auto introduces = [](const QLabel* label) {
      return label->isVisible() && label->text().startsWith("Each lane");
    };
    EXPECT_EQ(std::ranges::any_of(window->findChildren<QLabel*>(), introduces), first);
  }
}

TEST_F(Layout, FourLanesFitALaptopsScreen) {
  MainWindow four({}, {.lanes = std::vector<LaneSpec>(4, {"blazepose", "cpu"})}, false);
  four.resize(1280, 680);
  four.show();
  EXPECT_EQ(four.screenshot().deviceIndependentSize(), QSizeF(1280, 680));
}

}  // namespace
}  // namespace posescope::test
