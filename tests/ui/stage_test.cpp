// Parts, privacy, presenting, OSC and the layout.
#include <QSettings>
#include <QStatusBar>
#include <QToolBar>
#include <opencv2/core.hpp>
#include <set>
#include <sys/socket.h>

#include "fixture.h"
#include "render/angle_marks.h"
#include "server.h"

namespace posescope::test {
namespace {

struct Stage : Window {
  /// Of the woman in the demo clip, upright.
  std::string portrait() {
    EXPECT_EQ(shell(home, "ffmpeg -ss 3.3 -i \"$DEMO\" -frames:v 5 -vf crop=316:560:850:434 -crf 12 near.mp4").status,
              0);
    return home / "near.mp4";
  }

  bool parts_are(const Parts& parts) {
    return until([&] {
      return view.settled && std::ranges::all_of(view.lanes, [&](const LaneView& lane) {
               return lane.result && lane.result->parts == parts;
             });
    });
  }

  static void drag(QWidget* widget, QPoint by) {
    const QPoint from = widget->rect().center();
    QTest::mousePress(widget, Qt::LeftButton, {}, from);
    QTest::mouseMove(widget, from + by);
    QTest::mouseRelease(widget, Qt::LeftButton, {}, from);
  }
};

TEST_F(Stage, SwitchesAddPartsToEveryLaneAndKeepTheCorrections) {
  start(portrait());
  pause_at(4);
  analysed();
  window->document().correct({.kind = Correction::Kind::name, .id = 1, .name = "Ana"});
  for (const Qt::Key key : {Qt::Key_1, Qt::Key_3, Qt::Key_6}) press(key);
  ASSERT_TRUE(parts_are({.world = true, .hands = true, .mask = true}));
  analysed();
  for (const LaneView& lane : window->shown().lanes) {
    const Detection& person = lane.result->people.at(0);
    EXPECT_EQ(std::tuple(person.left_hand.size(), person.world.size(), person.mask.empty()), std::tuple(21, 33, false));
  }
  EXPECT_THAT(find<LatencyTable>()->accessibleDescription().toStdString(), HasSubstr(" hands "));
  EXPECT_EQ(window->document().tracks().names(), (Names{{1, "Ana"}}));

  auto* world = find<WorldView>();
  const QImage front = world->grab().toImage();
  drag(world, {40, 0});
  EXPECT_NE(world->grab().toImage(), front);
  QTest::mouseDClick(world, Qt::LeftButton);
  EXPECT_EQ(world->grab().toImage(), front);

  for (const Qt::Key key : {Qt::Key_1, Qt::Key_3, Qt::Key_4}) press(key);
  ASSERT_TRUE(parts_are({}));
  EXPECT_EQ(view.lanes[0].model->graph.outputs.size(), 3) << "a part that is off is not computed";
  EXPECT_EQ(view.lanes[0].result->ms.hands, 0);
}

TEST_F(Stage, RecordingsHaveThePartsAndNoPictureThatPrivacyHid) {
  start(portrait(), {{"blazepose", "cpu"}});
  pause_at(0);
  press(Qt::Key_1);
  ASSERT_TRUE(parts_are({.hands = true}));
  window->screenshot();
  press(Qt::Key_R, Qt::ControlModifier);
  pause_at(1);
  press(Qt::Key_V, Qt::ShiftModifier);
  pause_at(2);
  const Points hand = view.lanes[0].result->people.at(0).left_hand;
  press(Qt::Key_S, Qt::ControlModifier);
  press(Qt::Key_V, Qt::ShiftModifier);  // off again, while that frame may still wait to be written
  press(Qt::Key_R, Qt::ControlModifier);
  window.reset();

  const auto grass = [](const cv::Mat& image) { return cv::mean(image(cv::Rect(0, 500, 30, 50)))[1]; };
  EXPECT_LT(grass(read_picture(saved(QStandardPaths::PicturesLocation, ".png"))), 20);
  start(saved(QStandardPaths::MoviesLocation, ".jsonl"), {{"no model", "cpu"}});
  pause_at(0);
  EXPECT_GT(grass(view.frame->image), 40);
  pause_at(1);
  EXPECT_LT(grass(view.frame->image), 20);
  EXPECT_TRUE(action("Hands")->isChecked());
  EXPECT_LT(cv::norm(view.lanes[0].result->people.at(0).left_hand.at(8) - hand.at(8)), 0.01);
}

TEST_F(Stage, ALaneWithNoPosesShowsNoFace) {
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

TEST_F(Stage, PrivacyOnAPausedFrameStillShowsTheBodies) {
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

TEST_F(Stage, PrivacyIsStoredAtOnceAndOutlastsAnotherWindow) {
  auto other = std::make_unique<MainWindow>(SessionOptions(), Settings{.lanes = {{"blazepose", "cpu"}}}, true);
  start("", {{"blazepose", "cpu"}}, {}, true);
  press(Qt::Key_V);
  EXPECT_THAT(contents(QSettings().fileName().toStdString()), HasSubstr("faces=true"));
  window.reset();
  other.reset();
  start("", {{"blazepose", "cpu"}}, {}, true);
  EXPECT_EQ(window->state().privacy(), Privacy::faces);
}

TEST_F(Stage, PresentingLeavesOnlyThePanesUntilEscape) {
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

TEST_F(Stage, SendsEachLanesResultsOverOsc) {
  const auto [socket, port] = bind_loopback(SOCK_DGRAM);
  start(portrait());
  pause_at(0);
  EXPECT_FAILS(window->osc().start("127.0.0.1"), "is like osc://");
  window->osc().start(fmt::format("127.0.0.1:{}", port));
  pause_at(3);
  std::set<std::pair<int, int>> heard;  // lanes and frames
  EXPECT_TRUE(until([&, from = socket] {
    std::string packet(2048, '\0');
    if (recv(from, packet.data(), packet.size(), MSG_DONTWAIT) > 0 && packet.starts_with("/posescope/frame"))
      heard.emplace(packet[31], packet[35]);
    return heard.contains({0, 3}) && heard.contains({1, 3});
  }));
  close(socket);
}

TEST_F(Stage, OscGoesOnAfterAFailedSend) {
  const auto [socket, port] = bind_loopback(SOCK_DGRAM);
  OscSender sender(nullptr);
  QString message;
  QObject::connect(&sender, &OscSender::said, [&](const QString& said) { message = said; });
  sender.start(fmt::format("127.0.0.1:{}", port));
  const auto send_until = [&](size_t joints, const char* expected) {
    SessionView shown;
    shown.lanes.push_back(
        {.result = std::make_shared<Result>(Result{.people = {{{.keypoints = std::vector<Keypoint>(joints)}}}})});
    sender.present(shown);
    return eventually([&] {
      QApplication::processEvents();
      return message.contains(expected);
    });
  };
  EXPECT_TRUE(send_until(9000, "will keep trying")) << "no datagram holds so many joints";
  EXPECT_TRUE(sender.send->isChecked());
  EXPECT_TRUE(send_until(17, "Sending OSC again"));
  close(socket);
}

TEST_F(Stage, UprightLanesStandInARowWithWholePickers) {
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

TEST_F(Stage, PanelsKeepTheSizeThatTheyAreDraggedTo) {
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

TEST_F(Stage, AngleLabelsKeepApartAndOnTheirOwnSide) {
  start("demo", {{"blazepose", "cpu"}});
  size_t placed = 0;
  for (const int frame : {0, 52, 100}) {
    pause_at(frame);
    const std::vector<Detection>& people = view.lanes[0].result->people;
    for (const double scale : {0.1, 0.5, 1.5, -1.5}) {
      const QTransform seen = QTransform::fromScale(scale, std::abs(scale));
      std::vector<AngleLabel> labels;
      for (const Detection& person : people) {
        const size_t before = labels.size();
        place_angle_labels(person, people, seen, seen.mapRect(QRectF(0, 0, 1768, 994)), 0.3F, 1, labels);
        for (const AngleLabel& label : std::span(labels).subspan(before)) {
          const int joint = person.skeleton->find(label.joint);
          const auto distance = [&](int to) {
            return QLineF(label.place.center(), seen.map(to_qt(person.keypoints[to].at))).length();
          };
          EXPECT_LT(distance(joint), 60);
          if (person.keypoints[person.skeleton->opposite(joint)].score > 0.9)
            EXPECT_LE(distance(joint), distance(person.skeleton->opposite(joint)));
          EXPECT_EQ(std::ranges::count_if(labels,
                                          [&](const AngleLabel& other) { return other.place.intersects(label.place); }),
                    1);
        }
      }
      if (scale == 0.1) EXPECT_THAT(labels, testing::IsEmpty());
      placed += labels.size();
    }
  }
  EXPECT_GT(placed, 40);
}

TEST_F(Stage, CompareGivesJointDistancesAcrossModels) {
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
