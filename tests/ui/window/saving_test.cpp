#include <QMessageBox>
#include <QProgressBar>
#include <QProgressDialog>
#include <QPushButton>
#include <QStatusBar>
#include <opencv2/core.hpp>

#include "analysed_clip.h"
#include "base/output_file.h"

namespace posescope::test {
namespace {

TEST_F(Window, RecordsAtTrueSpeedAndReplaysWithoutAModel) {
  start("demo", {{"blazepose", "cpu"}});
  pause_at(0);
  pause_at(100);
  std::vector<Result> live;
  press(Qt::Key_P, Qt::ControlModifier);
  press(Qt::Key_R, Qt::ControlModifier);
  for (const int frame : {101, 102, 105}) {
    pause_at(frame);
    live.push_back(*view.lanes[0].result);
  }
  press(Qt::Key_R, Qt::ControlModifier);
  window.reset();  // which waits for both
  EXPECT_EQ(ResultFile::open(saved(QStandardPaths::PicturesLocation, ".jsonl"), {})->results(0)[0].people.size(), 2);

  start(saved(QStandardPaths::MoviesLocation, ".jsonl"), {{"no model", "cpu"}});
  pause_at(2);
  const Result& replayed = *view.lanes[0].result;
  EXPECT_NEAR(replayed.frame.time, 4.0 / 30, 1e-3);
  EXPECT_LT(cv::norm(replayed.people.at(1).keypoints[15].at - live[2].people.at(1).keypoints[15].at), 0.01);
  EXPECT_LT(cv::norm(replayed.frame.image, live[2].frame.image, cv::NORM_L1) / (3.0 * 1768 * 994), 8);
}

TEST_F(Window, ARecordingOpensWhileItIsStillBeingMade) {
  start("demo", {{"blazepose", "cpu"}});
  pause_at(0);
  press(Qt::Key_R, Qt::ControlModifier);
  for (int frame = 1; frame <= 61; ++frame) pause_at(frame);
  const fs::path results = saved(QStandardPaths::MoviesLocation, ".jsonl");
  ASSERT_TRUE(until([&] { return std::ranges::count(contents(results), '\n') > 60; }));
  fs::copy(results.parent_path(), home / "killed");
  start(home / "killed" / results.filename(), {{"no model", "cpu"}});
  pause_at(1);
  EXPECT_EQ(view.lanes[0].result->people.size(), 1);
}

TEST_F(Window, ExportShowsTheSourcesWarnings) {
  ASSERT_EQ(
      shell(home, "ffmpeg -f lavfi -i testsrc2=s=128x96 -frames:v 60 -g 1 a.mkv; head -c 40000 a.mkv > cut.mkv").status,
      0);
  start(home / "cut.mkv", {{"blazepose", "cpu"}});
  pause_at(0);
  window->exporter().export_to({{home / "a.csv", "csv"}});
  ASSERT_TRUE(until([&] { return find<QMessageBox>() != nullptr; }));
  EXPECT_THAT(find<QMessageBox>()->text().toStdString(), HasSubstr("cut short"));
}

TEST_F(Window, ExportTakesEveryFrameOrNoneIfCancelled) {
  ASSERT_EQ(shell(home, "ffmpeg -i \"$DEMO\" -frames:v 12 -vf scale=640:-2 short.mp4").status, 0);
  start(home / "short.mp4");
  pause_at(0);
  window->exporter().export_to({{home / "all.jsonl", "jsonl"}});
  ASSERT_TRUE(until([&] {
    return window->statusBar()->currentMessage().startsWith("Exported 12") && find<QProgressDialog>() == nullptr;
  }));
  EXPECT_EQ(std::ranges::count(contents(home / "all.jsonl"), '\n'), 1 + 2 * 12);

  window->open("demo");
  pause_at(0);
  write_file(home / "old.csv", "old");
  window->exporter().export_to({{home / "old.csv", "csv"}});
  ASSERT_TRUE(until([&] { return find<QProgressBar>()->value() > 0; }));
  QTest::mouseClick(find<QProgressDialog>()->findChild<QPushButton*>(), Qt::LeftButton);
  ASSERT_TRUE(until([&] { return window->statusBar()->currentMessage() == "Not saved: cancelled"; }));
  EXPECT_EQ(contents(home / "old.csv"), "old");
}

TEST_F(Window, ACancelledExportStaysCancelledWhenAnotherStarts) {
  ASSERT_EQ(shell(home, "ffmpeg -i \"$DEMO\" -frames:v 3 -vf scale=640:-2 short.mp4").status, 0);
  start(home / "short.mp4", {{"blazepose", "cpu"}});
  pause_at(0);
  {
    const DeviceLock held =
        window->session().engine->lock_device(find_backend("cpu"));  // so that the first can't end yet
    window->exporter().export_to({{home / "first.csv", "csv"}});
    QTest::mouseClick(find<QProgressDialog>()->findChild<QPushButton*>(), Qt::LeftButton);
    window->exporter().export_to({{home / "second.csv", "csv"}});
  }
  ASSERT_TRUE(until([&] { return find<QProgressDialog>() == nullptr; }));
  EXPECT_FALSE(fs::exists(home / "first.csv"));
  EXPECT_TRUE(fs::exists(home / "second.csv"));
}

TEST_F(Window, TheWorkingLanesAreSavedWhenTheFirstHasABadModel) {
  ASSERT_EQ(shell(home, "ffmpeg -i \"$DEMO\" -frames:v 3 short.mp4").status, 0);
  start(home / "short.mp4", {{"lost.tflite", "cpu"}, {"blazepose", "ane-sim"}});
  pause_at(0);
  for (const char* name : {"Export…", "Snapshot", "Record"}) EXPECT_TRUE(action(name)->isEnabled()) << name;
  press(Qt::Key_P, Qt::ControlModifier);
  press(Qt::Key_R, Qt::ControlModifier);
  pause_at(1);
  press(Qt::Key_R, Qt::ControlModifier);
  window->exporter().export_to({{home / "all.jsonl", "jsonl"}});
  ASSERT_TRUE(until([&] { return find<QProgressDialog>() == nullptr; }));
  window.reset();
  for (const fs::path& path : {home / "all.jsonl", saved(QStandardPaths::PicturesLocation, ".jsonl"),
                               saved(QStandardPaths::MoviesLocation, ".jsonl")}) {
    const auto recording = ResultFile::open(path, {});
    EXPECT_THAT(recording->header.lanes, testing::ElementsAre(testing::Field(&LaneInfo::backend, "ane-sim")));
    EXPECT_FALSE(recording->results(0)[0].people.empty()) << path;
  }
}

TEST_F(Window, ASnapshotInCompareIsOfThatPage) {
  start("demo");
  pause_at(0);
  press(Qt::Key_C);
  ASSERT_TRUE(until([&] { return find<QTreeWidget>()->topLevelItemCount() > 0; }));
  window->screenshot();
  const QImage page = find<ComparePage>()->grab().toImage();
  press(Qt::Key_P, Qt::ControlModifier);
  window.reset();
  EXPECT_EQ(QImage(saved(QStandardPaths::PicturesLocation, ".png").c_str()).convertToFormat(page.format()), page);
}

TEST_F(Window, ASnapshotTellsItsPeopleApart) {
  start("demo", {{"blazepose", "cpu"}});
  pause_at(140);
  press(Qt::Key_P, Qt::ControlModifier);
  window.reset();
  const std::vector<Detection> people =
      ResultFile::open(saved(QStandardPaths::PicturesLocation, ".jsonl"), {})->results(0)[0].people;
  ASSERT_EQ(people.size(), 2);
  EXPECT_TRUE(people[0].id && people[1].id && people[0].id != people[1].id);
}

using Recording = AnalysedClip;

TEST_F(Recording, HasTheCorrectionsAndOutlastsASwitchOfParts) {
  open_clip({{"blazepose", "cpu"}}, 6);
  const std::shared_ptr<Analysis> analysis = window->document().analysis();
  window->document().correct({Correction::Kind::remove, 1});
  ASSERT_TRUE(at(0));
  press(Qt::Key_R, Qt::ControlModifier);
  pause_at(1);
  for (const Qt::Key part : {Qt::Key_1, Qt::Key_3}) press(part);
  ASSERT_TRUE(at(1));
  pause_at(2);
  EXPECT_TRUE(action("Record")->isChecked());
  EXPECT_EQ(window->document().analysis(), analysis);
  press(Qt::Key_R, Qt::ControlModifier);
  window.reset();

  const auto recorded = ResultFile::open(saved(QStandardPaths::MoviesLocation, ".jsonl"), {});
  EXPECT_EQ(recorded->header.parts(), (Parts{.world = true, .hands = true}));
  const std::vector<Detection> people = recorded->results(1).at(0).people;
  ASSERT_EQ(people.size(), 1);
  EXPECT_EQ(people[0].id, 2);
  EXPECT_EQ(people[0].world.size(), 33);
}

}  // namespace
}  // namespace posescope::test
