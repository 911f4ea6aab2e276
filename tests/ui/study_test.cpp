// Studying a whole clip in the window.
#include <QInputDialog>
#include <QMessageBox>
#include <QProgressDialog>
#include <QPushButton>

#include "base/text.h"
#include "fixture.h"

namespace posescope::test {
namespace {

using testing::ElementsAre;

class Studying : public Window {
 protected:
  /// A second of the demo clip, with several people, analysed and paused.
  void open_clip(const std::vector<LaneSpec>& lanes = {{"blazepose", "cpu"}}) {
    ASSERT_EQ(shell(home, "ffmpeg -ss 2.8 -i \"$DEMO\" -frames:v 30 -vf scale=884:-2 -g 8 clip.mp4").status, 0);
    start(home / "clip.mp4", lanes);
    pause_at(0);
    analysed();
    press(Qt::Key_A);
  }

  Player& player() const { return window->session().player(); }
  const Motion& motion() const { return window->document().tracks().motion(); }

  void click_at(int64_t frame) const {
    QTest::mouseClick(find<Timeline>(), Qt::LeftButton, {}, find<Timeline>()->place_of(frame).toPoint());
  }

  void save(const char* name, const fs::path& path = {}, const QString& filter = {}) {
    window->screenshot();
    save_as([&] { action(name)->trigger(); }, path, filter);
    ASSERT_TRUE(until([&] { return find<QProgressDialog>() == nullptr; }));
    activate();
  }

  /// Presses a key, and accepts the dialog that it opens, with this text if any is given.
  void answer(Qt::Key key, const QString& text = {}) {
    QTimer::singleShot(0, window.get(), [&] {
      auto* dialog = find<QInputDialog>();
      ASSERT_NE(dialog, nullptr);
      if (!text.isEmpty()) dialog->setTextValue(text);
      dialog->accept();
    });
    press(key);
    activate();
  }

  /// The cells after the backend's, by frame.
  static std::map<int64_t, std::set<std::string>> angle_rows(const std::string& table) {
    std::map<int64_t, std::set<std::string>> rows;
    for (const std::string& line : split(table, '\n')) {
      const std::vector<std::string> cells = split(line, ',');
      if (cells.size() > 6 && cells[3] == "0")
        rows[std::stoll(cells[0])].insert(join({cells.begin() + 6, cells.end()}, ","));
    }
    return rows;
  }

  static std::string row_of(int id, const Angles& angles) {
    std::string row = std::to_string(id);
    for (const float value : angles) row += std::isnan(value) ? "," : fmt::format(",{:.1f}", value);
    return row;
  }
};

TEST_F(Studying, IdsAndAnglesEqualTheExportsAfterAnySeekOrLoop) {
  open_clip({{"blazepose", "cpu"}, {"blazepose", "ane-sim"}});
  ASSERT_GE(motion().size(), 2);
  save("Export…", home / "angles.csv", "ngles");
  auto exported = angle_rows(contents(home / "angles.csv"));
  EXPECT_EQ(exported, angle_rows(shell(home, "posescope run clip.mp4 -o - --format angles").out));

  Random random;
  const auto expect_as_exported = [&] {
    window->screenshot();
    const Result& shown = *window->shown().lanes[0].result;
    std::set<std::string> rows;
    for (const Detection& person : shown.people) rows.insert(row_of(person.id.value(), angles_of(person)));
    EXPECT_EQ(rows, exported[shown.frame.index]) << "frame " << shown.frame.index;
    const int id = window->document().person().value();
    if (has_id(shown.people, id)) {
      EXPECT_THAT(exported[shown.frame.index], testing::Contains(row_of(id, find<CurvesPanel>()->angles_now())));
    }
  };
  for (int turn = 0; turn < 24; ++turn) {
    const int64_t frame = random.between(0, 29);
    click_at(frame);
    ASSERT_TRUE(at(frame));
    expect_as_exported();
    press(Qt::Key_P);
    if (turn % 4 != 0) continue;
    player().seek(27);
    ASSERT_TRUE(at(27));
    press(Qt::Key_Space);
    ASSERT_TRUE(until([&] { return view.lanes[0].result->frame.index < 27; })) << "it loops";
    expect_as_exported();
    press(Qt::Key_Space);
  }
}

TEST_F(Studying, TheAnalysisStaysOutOfTheLanesFigures) {
  open_clip();
  EXPECT_EQ(window->document().status().frames, 30);
  EXPECT_LE(std::ssize(view.lanes[0].latency.samples()), view.delivered);
}

TEST_F(Studying, TheRangeHoldsForPlayingTheTableAndExports) {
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
  save("Export the selected person…", home / "one.csv", "ngles");
  Extent knee;
  std::vector<int64_t> frames;
  for (const auto& [frame, rows] : angle_rows(contents(home / "one.csv"))) {
    frames.push_back(frame);
    ASSERT_THAT(rows, ElementsAre(testing::StartsWith(fmt::format("{},", id))));
    knee.add(std::stof(split(*rows.begin(), ',').at(1 + knees)));
  }
  EXPECT_THAT(frames, ElementsAre(10, 11, 12, 13, 14));
  EXPECT_EQ(find<CurvesPanel>()->range_of_motion().extents[knees].least, knee.least);
  EXPECT_EQ(find<CurvesPanel>()->range_of_motion().extents[knees].most, knee.most);
}

TEST_F(Studying, SpeedsGoFromATenthToDouble) {
  open_clip();
  for (const auto& [key, limit] : {std::pair(Qt::Key_BracketLeft, 0.1), {Qt::Key_BracketRight, 2}}) {
    for (int turn = 0; turn < 8; ++turn) press(key);
    EXPECT_EQ(player().status().mode.speed, limit);
  }
}

TEST_F(Studying, DraggingScrubsAndTheCurvesZoomAndSeek) {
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

TEST_F(Studying, CorrectionsAreSavedBesideTheOriginalAndOpenAgain) {
  open_clip();
  save("Save results…");
  const std::string original = contents(home / "clip.jsonl");
  window->open(SourceSpec(home / "clip.jsonl"));
  ASSERT_TRUE(until([&] { return view.player.result_overlay != nullptr; }));
  pause_at(12);
  analysed();
  const Motion before = motion();
  const auto knee = [](const Motion& all, int id, int64_t frame) { return angles_at(all.at(id), frame)[knees]; };

  press(Qt::Key_P);
  ASSERT_EQ(window->document().person(), 1);
  answer(Qt::Key_N, "Ana");
  answer(Qt::Key_W);
  EXPECT_EQ(knee(motion(), 1, 11), knee(before, 1, 11));
  EXPECT_EQ(knee(motion(), 1, 12), knee(before, 2, 12));
  answer(Qt::Key_U);
  EXPECT_FALSE(motion().contains(2));
  press(Qt::Key_Delete);
  EXPECT_FALSE(motion().contains(1));
  for (int turn = 0; turn < 2; ++turn) press(Qt::Key_Z, Qt::ControlModifier);
  EXPECT_EQ(motion().size(), before.size());

  save("Save results…");
  EXPECT_EQ(contents(home / "clip.jsonl"), original);
  start(home / "clip-corrected.jsonl");
  pause_at(0);
  analysed();
  EXPECT_EQ(window->document().tracks().names(), (Names{{1, "Ana"}}));
  EXPECT_EQ(knee(motion(), 1, 11), knee(before, 1, 11));
  EXPECT_EQ(knee(motion(), 1, 12), knee(before, 2, 12));
}

TEST_F(Studying, UnsavedCorrectionsAreNotDroppedUnasked) {
  open_clip();
  press(Qt::Key_P);
  answer(Qt::Key_N, "Ana");
  QTimer::singleShot(0, window.get(), [&] { find<QMessageBox>()->button(QMessageBox::Cancel)->click(); });
  EXPECT_FALSE(window->close());
  ASSERT_TRUE(until([&] { return find<QMessageBox>() == nullptr; }));

  window->open("demo");
  ASSERT_TRUE(until([&] { return find<QMessageBox>() != nullptr; }));
  find<QMessageBox>()->button(QMessageBox::Save)->click();
  save_as([] { QApplication::processEvents(); }, {});
  ASSERT_TRUE(until([&] { return fs::exists(home / "clip-corrected.jsonl") && find<QProgressDialog>() == nullptr; }));
  EXPECT_THAT(shell(home, "posescope summary clip-corrected.jsonl").out, HasSubstr("\"Ana\": 30 frames"));
}

TEST_F(Studying, AFigureAndAVideoAreThoseOfTheCommand) {
  open_clip();
  save("Save a figure…", home / "window.png");
  save("Save a video with the curve…");
  const int id = window->document().person().value();
  const Outcome same = shell(
      home, fmt::format("posescope run clip.mp4 --person {} --format figure -o run.png; cmp run.png window.png", id));
  EXPECT_EQ(same.status, 0) << same.out;
  const auto video = open_source(SourceSpec(home / "clip-curve.mp4"), {});
  EXPECT_EQ(video->info.frames, 30);
  EXPECT_GT(video->info.size.height, 600);
}

TEST(Curves, LeaveAGapWhereAJointIsUnseenAndKeepEveryPeak) {
  std::vector<AngleSample> samples;
  for (const auto& [frame, degrees] : {std::pair(0, 10.F), {1, 20}, {2, NAN}, {3, 30}, {5, 40}})
    samples.push_back({1, {degrees}, frame, static_cast<double>(frame)});
  EXPECT_EQ(stretches_of(samples, 0, 0.1), (std::vector<QPolygonF>{QList<QPointF>{{0, 10}, {1, 20}},
                                                                   QList<QPointF>{{3, 30}}, QList<QPointF>{{5, 40}}}));

  samples.clear();
  for (int frame = 0; frame < 10'000; ++frame)
    samples.push_back({1, {frame == 4321 ? 170.F : frame == 777 ? 5.F : 90.F}, frame, static_cast<double>(frame)});
  const QPolygonF line = stretches_of(samples, 0, 100).at(0);
  EXPECT_LE(line.size(), 200);
  EXPECT_EQ(line.boundingRect().top(), 5);
  EXPECT_EQ(line.boundingRect().bottom(), 170);
}

}  // namespace
}  // namespace posescope::test
