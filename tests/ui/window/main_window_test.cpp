#include <set>

#include "fixture.h"
#include "server.h"

namespace posescope::test {
namespace {

using State = PlayerStatus::State;

std::string notice_of(const LanePane* pane) {
  return pane->findChild<FrameView*>()->accessibleDescription().toStdString();
}

TEST_F(Window, KeysPauseStepAndSeek) {
  start("demo");
  ASSERT_TRUE(until([&] { return view.lanes[1].result && action("Play or pause")->isEnabled(); }));
  press(Qt::Key_Space);
  EXPECT_FALSE(window->session().view().player.playing);
  QTest::mouseClick(find<Timeline>(), Qt::LeftButton, {}, find<Timeline>()->place_of(100).toPoint());
  ASSERT_TRUE(at(100));
  const int id = view.lanes[0].result->people.at(0).id.value();
  press(Qt::Key_Right);
  EXPECT_TRUE(at(101));
  press(Qt::Key_Left);
  press(Qt::Key_Left);
  EXPECT_TRUE(at(99));
  EXPECT_EQ(view.lanes[0].result->people.at(0).id, id);
  press(Qt::Key_Home);
  EXPECT_TRUE(at(0));
}

TEST_F(Window, LanesAreAddedSwitchedAndClosedWhilePlaying) {
  start("demo", {{"blazepose", "cpu"}});
  for (int i = 0; i < 5; ++i) {
    press(Qt::Key_N, Qt::ControlModifier);
    window->screenshot();
  }
  ASSERT_EQ(window->findChildren<LanePane*>().size(), 4);
  for (const int lane : {3, 2}) QTest::mouseClick(pane(lane)->findChild<QToolButton*>("Close lane"), Qt::LeftButton);
  auto* picker = pane(0)->findChild<QComboBox*>("Backend");
  for (size_t step = 0; step < all_backends().size(); ++step) QTest::keyClick(picker, Qt::Key_Down);
  EXPECT_TRUE(
      until([&] { return view.lanes.size() == 2 && view.lanes[0].result && view.lanes[0].info.backend == "ane-sim"; }));
  EXPECT_TRUE(view.player.playing);
}

class WindowWithRuntime : public Window, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(Each, WindowWithRuntime, testing::Values("openvino-cpu", "onnxruntime-cpu"));

TEST_P(WindowWithRuntime, SwitchesToItWhilePlaying) {
  const auto backend = std::ranges::find(all_backends(), GetParam(), &Backend::name);
  if (!backend->unavailable_reason().empty()) GTEST_SKIP() << backend->unavailable_reason();
  start("demo");
  ASSERT_TRUE(until([&] { return view.lanes[1].result != nullptr; }));
  auto* picker = pane(1)->findChild<QComboBox*>("Backend");
  while (picker->currentIndex() > picker->findData(qt(GetParam()))) QTest::keyClick(picker, Qt::Key_Up);
  ASSERT_TRUE(until([&] { return view.lanes[1].info.backend == GetParam() && view.lanes[1].result; }));
  EXPECT_TRUE(view.player.playing);
  pause_at(100);
  const auto hip = [&](int lane) {
    const Detection& person = view.lanes[lane].result->people.at(1);
    return person.measured()[person.skeleton->find("left_hip")].at;
  };
  EXPECT_LT(cv::norm(hip(0) - hip(1)), 0.1);
}

TEST_F(Window, ClicksSelectAPersonAndIsolateAJointAndZoomIsLinked) {
  start("demo");
  pause_at(100);
  auto *left = pane(0)->findChild<FrameView*>(), *right = pane(1)->findChild<FrameView*>();
  const auto changes = [&](const std::function<void()>& act) {
    const QImage before = right->grab().toImage();
    act();
    return right->grab().toImage() != before;
  };
  const Point hip = view.lanes[0].result->people.at(1).joint(Joint::left_hip)->at;
  EXPECT_TRUE(changes(
      [&] { QTest::mouseClick(left, Qt::LeftButton, {}, left->transform().map(QPointF(hip.x, hip.y)).toPoint()); }));
  EXPECT_TRUE(changes([&] { QTest::mouseClick(left, Qt::LeftButton, {}, {2, 2}); }));
  EXPECT_FALSE(changes([&] { QTest::mouseClick(left, Qt::LeftButton, {}, {2, 2}); }));

  press(Qt::Key_G);
  window->screenshot();
  const QImage all_joints = right->grab().toImage();
  auto* grid = find<HeatmapGrid>();
  const auto click_wrist = [&] {
    QTest::mouseClick(grid, Qt::LeftButton, {}, grid->tile("left_wrist").center().toPoint());
  };
  EXPECT_TRUE(changes(click_wrist));
  click_wrist();
  EXPECT_EQ(right->grab().toImage(), all_joints);
  for (const Qt::Key key : {Qt::Key_S, Qt::Key_S, Qt::Key_H, Qt::Key_B, Qt::Key_M, Qt::Key_Plus})
    EXPECT_TRUE(changes([&] { press(key); })) << key;
  EXPECT_TRUE(changes([&] {
    for (int tenth = 3; tenth < 10; ++tenth) QTest::keyClick(window->findChild<QSlider*>("Confidence"), Qt::Key_PageUp);
  }));
  EXPECT_EQ(left->transform(), right->transform());
}

TEST_F(Window, AOneStageLaneHasAMapOfScoresThatPeaksAtThePersonsScore) {
  ASSERT_EQ(shell(home, "ffmpeg -i \"$DEMO\" -frames:v 1 -vf format=rgb24,crop=517:517:397:5,setsar=1 man.png").status,
            0);
  start(home / "man.png", {{"blazepose", "cpu"}, {ModelSpec(known_network("end-to-end.onnx")), "cpu"}});
  pause_at(0);
  const Result& result = *view.lanes[1].result;
  const Heatmaps& heat = result.scores.heat;
  EXPECT_EQ(heat.peak(0), result.people.at(0).score);
  press(Qt::Key_G);
  window->screenshot();
  EXPECT_LT(find<HeatmapGrid>()->tile("").x(), find<HeatmapGrid>()->tile("nose").x());
}

TEST_F(Window, AddLaneNeverChoosesTheReference) {
  start("", {{"blazepose", "cpu"}});
  for (int i = 0; i < 3; ++i) {
    window->screenshot();
    press(Qt::Key_N, Qt::ControlModifier);
  }
  EXPECT_THAT(
      window->session().lanes().specs(),
      testing::AllOf(testing::SizeIs(4), testing::Each(testing::Field(&LaneSpec::backend, testing::Ne("reference")))));
}

TEST_F(Window, OpensWhatIsDroppedAndNamesWhatFails) {
  start("");
  EXPECT_TRUE(until([&] { return notice_of(pane(0)).starts_with("Drop a video"); }));
  drop({home / "gone.mp4"});
  EXPECT_TRUE(until([&] { return notice_of(pane(0)).find("gone.mp4: No such file") != std::string::npos; }));
  window->open("61");
  EXPECT_TRUE(until([&] { return notice_of(pane(0)).find("camera 61 is not connected") != std::string::npos; }));
  drop({checkpoint("picture.png")});
  EXPECT_TRUE(at(0));
  window->session().lanes().add({"lost.tflite", "cpu"});
  ASSERT_TRUE(at(0));
  EXPECT_THAT(notice_of(pane(2)), HasSubstr("'lost.tflite' is no file"));
}

TEST_F(Window, FollowsALiveStreamDrainsItAndReconnects) {
  std::atomic<bool> stalled = false;
  const Server camera(mjpeg_camera({open_source("demo", {})->read()->image(cv::Rect(330, 20, 640, 480))}, stalled));
  start(camera.url(), {{"blazepose", "reference"}}, {.pose = {.tracking = {.boxes = {{260, 60, 130, 370}}}}});
  const auto tracking = [&] {
    return view.player.state == State::ready && view.lanes[0].result && view.lanes[0].result->people.size() == 1;
  };
  ASSERT_TRUE(until([&] { return tracking() && view.lanes[0].latency.dropped > 0; }))
      << "a slow lane takes the newest frame";
  stalled = true;
  EXPECT_TRUE(until([&] { return notice_of(pane(0)).find("the stream stalled") != std::string::npos; }));
  EXPECT_TRUE(until([&] { return !view.lanes[0].result && view.lanes[0].latency.samples().empty(); }))
      << "a dead stream has no figures";
  stalled = false;
  EXPECT_TRUE(until(tracking));
}

TEST_F(Window, StaysLiveWhileAModelDownloadsAndShowsTwoModels) {
  const Server hub([](const std::string& request, const Server::Send& send) {
    send(fmt::format("HTTP/1.1 200 OK\r\nX-Repo-Commit: {0}\r\nETag: {0}\r\nContent-Length: 4\r\n\r\n",
                     std::string(40, 'a')));
    for (bool waiting = request.starts_with("GET") && send("{}"); waiting; waiting = send("")) QThread::msleep(10);
  });
  const Variable endpoint("HF_ENDPOINT", hub.url()), online("HF_HUB_OFFLINE", "0");
  start("demo", {{"blazepose", "cpu"}, {"owner/slow", "cpu"}});
  ASSERT_TRUE(until([&] { return view.lanes[1].progress == 0.5 && view.lanes[0].result; }));
  const auto before = view.lanes[0].result;
  EXPECT_TRUE(until([&] {
    return view.lanes[0].result != before && notice_of(pane(1)).find("Downloading config.json") != std::string::npos;
  }));
  window->screenshot();
  QTest::mouseClick(pane(1)->findChild<QToolButton*>("Cancel"), Qt::LeftButton);
  EXPECT_TRUE(until([&] { return view.lanes[1].state == LaneView::State::failed; }));
  window->session().lanes().change(1, {ModelSpec(checkpoint("simple")), "cpu"});
  pause_at(100);
  EXPECT_EQ(view.lanes[1].result->people.at(1).keypoints.size(), 17);
}

TEST_F(Window, RemembersItsLanesAndView) {
  start("", {{"blazepose", "cpu"}}, {}, true);
  window->session().lanes().change(0, {"blazepose", "reference"});
  ASSERT_TRUE(until([&] { return view.settled; }));
  press(Qt::Key_M);
  start("", {}, {}, true);
  EXPECT_TRUE(action("Mirror")->isChecked());
  EXPECT_THAT(window->session().lanes().specs(), testing::ElementsAre(LaneSpec{"blazepose", "reference"}));
}

TEST_F(Window, EveryActionHasAKeyOfItsOwn) {
  start("");
  std::set<QString> keys{""};
  for (const QAction* entry : window->actions())
    EXPECT_TRUE(entry->isSeparator() || entry->menu() != nullptr || keys.insert(entry->shortcut().toString()).second)
        << entry->text().toStdString();
  EXPECT_GT(keys.size(), 25);
}

TEST_F(Window, SurvivesRandomUse) {
  Random random;
  const std::array<std::string, 5> sources{"demo", checkpoint("picture.png"), "61", "gone.mp4", checkpoint("")},
      models{"blazepose", "blazepose", checkpoint("simple"), checkpoint("plus"), "none"};
  const std::array keys{
      Qt::Key_I,     Qt::Key_O,    Qt::Key_X,     Qt::Key_R, Qt::Key_K, Qt::Key_Z, Qt::Key_End, Qt::Key_BracketRight,
      Qt::Key_Space, Qt::Key_Left, Qt::Key_Right, Qt::Key_C, Qt::Key_A, Qt::Key_J, Qt::Key_P,   Qt::Key_F,
      Qt::Key_Plus,  Qt::Key_M,    Qt::Key_1,     Qt::Key_2, Qt::Key_3, Qt::Key_4, Qt::Key_7,   Qt::Key_V};
  start("demo");
  for (int turn = 0; turn < 300; ++turn) {
    switch (random.between(0, 24)) {
      case 0: start("demo"); break;
      case 1: window->open(SourceSpec(sources[random.between(0, 4)])); break;
      case 2: window->open("demo"); break;
      case 3:
      case 4:
        window->session().lanes().change(random.between(0, 3), {ModelSpec(models[random.between(0, 4)]),
                                                                random.between(0, 1) == 0 ? "cpu" : "ane-sim"});
        break;
      case 5:
      case 6: window->session().player().seek(random.between(-5, 300)); break;
      case 7:
      case 8:
      case 9:
        press(std::array{Qt::Key_N, Qt::Key_W, Qt::Key_R, Qt::Key_R, Qt::Key_P, Qt::Key_1,
                         Qt::Key_2}[random.between(0, 6)],
              Qt::ControlModifier);
        break;
      default: press(keys[random.between(0, keys.size() - 1)]);
    }
    QTest::qWait(static_cast<int>(random.between(0, 50)));
  }
  for (size_t lane = 0; lane < most_lanes; ++lane) window->session().lanes().change(lane, {"blazepose", "cpu"});
  action("Lanes")->trigger();
  window->open("demo");
  pause_at(100);
  EXPECT_EQ(view.lanes.back().result->people.size(), 2);
}

}  // namespace
}  // namespace posescope::test
