#include <QMessageBox>
#include <QProgressDialog>
#include <csignal>
#include <sys/resource.h>

#include "analysed_clip.h"
#include "base/scope_exit.h"

namespace posescope::test {
namespace {

using OpenDocument = AnalysedClip;

TEST_F(OpenDocument, IdsAndAnglesEqualTheExportsAfterAnySeekOrLoop) {
  open_clip({{"blazepose", "cpu"}, {"blazepose", "ane-sim"}});
  ASSERT_GE(motion().size(), 2);
  export_as({{"What", "Table of angles"}}, home / "angles.csv");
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
      const std::vector<Chart>& charts = find<CurvesPanel>()->measurements().charts;
      Angles in_table{};
      for (size_t chart = 0; size_t angle : {knees, hips, ankles, trunk_lean, shoulders, elbows}) {
        for (const Curve& curve : charts[chart++].curves)
          in_table[angle++] = static_cast<float>(curve.at(shown.frame.index));
      }
      EXPECT_THAT(exported[shown.frame.index], testing::Contains(row_of(id, in_table)));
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

TEST_F(OpenDocument, IsAnalysedOnlyWhileItIsNeeded) {
  start("demo", {{"blazepose", "cpu"}});
  pause_at(3);
  const Document& document = window->document();
  EXPECT_FALSE(document.has_analysis());

  analysed(0);
  action("Lanes")->trigger();
  const int64_t frames = document.analysis()->status().frames;
  for (int frame = 4; frame < 20; ++frame) pause_at(frame);
  EXPECT_LE(document.analysis()->status().frames, frames + 1) << "it rests beside the lanes";
}

TEST_F(OpenDocument, AFrameAheadOfTheAnalysisIsBareUntilThatReachesIt) {
  start("demo", {{"blazepose", "cpu"}});
  pause_at(40);
  {
    const DeviceLock held = window->session().engine->lock_device(find_backend("cpu"));
    action("Study")->trigger();
    ASSERT_TRUE(until([&] { return view.settled && window->document().is_shown(); }));
    window->screenshot();
    EXPECT_FALSE(view.lanes[0].result);
    EXPECT_THAT(pane(0)->findChild<FrameView*>()->accessibleDescription().toStdString(), HasSubstr("Analysing"));
  }
  EXPECT_TRUE(at(40));
}

/// In the demo from 1 s on, a woman comes in. The later passes follow her back to the picture's edge.
class ForwardPass : public AnalysedClip {
 protected:
  /// Ends the analysis while the user seems busy, so that the document still has its forward pass.
  void open_unsettled() {
    ASSERT_EQ(shell(home, "ffmpeg -y -ss 1 -i \"$DEMO\" -frames:v 45 -vf scale=884:-2 clip.mp4").status, 0);
    start(home / "clip.mp4", {{"blazepose", "cpu"}});
    pause_at(0);
    Document& document = window->document();
    document.is_user_deciding = [this] { return is_busy; };
    analysed(30);
  }

  bool is_busy = true;
};

TEST_F(ForwardPass, ItsCorrectionsOutlastTheLaterPasses) {
  open_unsettled();
  Document& document = window->document();
  const int64_t first_seen = motion().at(2).front().frame;
  document.correct({.kind = Correction::Kind::name, .id = 2, .name = "Ana"});
  document.correct({Correction::Kind::place, 2, {}, 30, "nose", 30, {700, 250}});
  is_busy = false;
  analysed();
  EXPECT_LT(motion().at(2).front().frame, first_seen);
  EXPECT_EQ(document.tracks().names(), (Names{{2, "Ana"}}));
  pause_at(30);
  EXPECT_EQ(view.lanes[0].result->people.at(1).keypoints[0].at, Point(700, 250));
  EXPECT_TRUE(document.has_unsaved_corrections());
}

TEST_F(ForwardPass, SaveAndExportWaitForTheLaterPasses) {
  open_unsettled();
  name_someone();
  export_as({{"What", "Table of joints"}, {"Who", "#2"}}, home / "window.csv");
  const Outcome same = shell(home, "posescope run clip.mp4 --person 2 -o run.csv; cmp run.csv window.csv");
  EXPECT_EQ(same.status, 0) << same.out;

  open_unsettled();
  name_someone();
  save("Save as…", home / "saved.jsonl");
  EXPECT_FALSE(window->document().has_unsaved_corrections());
  EXPECT_THAT(shell(home, "posescope summary saved.jsonl").out, HasSubstr("\"Ana\": 45 frames"));
}

TEST_F(OpenDocument, TheLanesKnowNothingOfTheCorrections) {
  open_clip({{"blazepose", "cpu"}}, 6);
  window->document().correct({Correction::Kind::remove, 1});
  ASSERT_TRUE(at(0));
  EXPECT_EQ(view.lanes[0].result->people.size(), 1);
  action("Lanes")->trigger();
  ASSERT_TRUE(at(0));
  EXPECT_EQ(view.lanes[0].result->people.size(), 2);
  press(Qt::Key_P);
  press(Qt::Key_Delete);
  EXPECT_EQ(window->document().tracks().corrections().size(), 1) << "an id of the lanes is not the document's";

  window->session().lanes().change(0, {"blazepose", "ane-sim"});
  ASSERT_TRUE(at(0));
  EXPECT_TRUE(window->document().has_unsaved_corrections());
}

TEST_F(OpenDocument, CorrectionsAreSavedBesideTheOriginalAndOpenAgain) {
  open_clip();
  save("Save as…");
  const std::string original = contents(home / "clip.jsonl");
  window->open(SourceSpec(home / "clip.jsonl"));
  ASSERT_TRUE(until([&] { return view.replays(); }));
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

  save("Save as…");
  EXPECT_EQ(contents(home / "clip.jsonl"), original);
  start(home / "clip-corrected.jsonl");
  pause_at(0);
  analysed();
  EXPECT_EQ(window->document().tracks().names(), (Names{{1, "Ana"}}));
  EXPECT_EQ(knee(motion(), 1, 11), knee(before, 1, 11));
  EXPECT_EQ(knee(motion(), 1, 12), knee(before, 2, 12));
}

TEST_F(OpenDocument, AnAnalysedVideoRunsANetworkOnlyForItsHeatmaps) {
  open_clip({{"blazepose", "cpu"}, {"blazepose", "cpu"}});
  pose_runs = other_runs = 0;
  for (const int frame : {20, 21, 3}) pause_at(frame);
  EXPECT_EQ(pose_runs, 0);
  press(Qt::Key_H);
  ASSERT_TRUE(at(3));
  EXPECT_FALSE(view.lanes[0].result->people.at(0).heatmaps.maps.shape.empty());
  EXPECT_EQ(pose_runs, 2);
  EXPECT_EQ(other_runs, 0);
}

TEST_F(OpenDocument, SmoothingChangesAPausedFrameAndWhatIsSavedAndKeepsTheCorrections) {
  open_clip();
  name_someone();
  pause_at(20);
  pose_runs = 0;
  press(Qt::Key_F);
  ASSERT_TRUE(at(20));
  save("Save as…", home / "saved.jsonl");
  EXPECT_TRUE(still_named());
  EXPECT_EQ(pose_runs, 0);

  ASSERT_EQ(shell(home, "posescope run clip.mp4 --no-smooth -o raw.jsonl").status, 0);
  const Detection wanted = ResultFile::open(home / "raw.jsonl", {})->results(20)[0].people.at(0);
  EXPECT_EQ(view.lanes[0].result->people.at(0).keypoints[27].at, wanted.keypoints[27].at);
  EXPECT_EQ(ResultFile::open(home / "saved.jsonl", {})->results(20)[0].people.at(0).keypoints[27].at,
            wanted.keypoints[27].at);
  EXPECT_EQ(row_of(1, angles_at(motion().at(1), 20)), row_of(1, angles_of(wanted)));
}

TEST_F(OpenDocument, AFullTemporaryFolderIsNamedInPlaceOfTheCount) {
  make_clip();
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{20'000, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  {
    const ScopeExit restore([&] { setrlimit(RLIMIT_FSIZE, &usual); });
    start(home / "clip.mp4", {{"blazepose", "cpu"}});
    action("Study")->trigger();
    analysed();
  }
  EXPECT_THAT(find<CurvesPanel>()->accessibleDescription().toStdString(), HasSubstr("is full"));
}

TEST_F(OpenDocument, CancelLeavesEverythingAsItWas) {
  open_clip({{"blazepose", "cpu"}, {"blazepose", "ane-sim"}}, 6);
  name_someone();
  LiveLanes& lanes = window->session().lanes();
  const std::vector<LaneSpec> before = lanes.specs();
  const std::function<void()> close = [&] { window->close(); }, open = [&] { window->open("demo"); };
  const std::function<void()> change_lane = [&] {
    lanes.change(0, {"blazepose", "ane-sim"});
    until([&] { return answers == 3; });
  };
  for (const auto& change : {close, open, change_lane}) {
    reply_soon("Cancel");
    change();
    ASSERT_TRUE(at(0));
    EXPECT_TRUE(window->isVisible() && still_named());
    EXPECT_EQ(view.player.source.name, "clip.mp4");
    EXPECT_EQ(lanes.specs(), before);
  }
  lanes.change(1, {"blazepose", "cpu"});
  ASSERT_TRUE(at(0));
  EXPECT_TRUE(still_named()) << "another lane changes with no question";
}

TEST_F(OpenDocument, GoesOnlyOnceItIsSaved) {
  open_clip({{"blazepose", "cpu"}}, 6);
  name_someone();
  const auto save_and_open = [&](const fs::path& path) {
    reply_soon("Save");
    save_as([&] { window->open("demo"); }, path);
  };
  fs::create_symlink(home / "nowhere/a.jsonl", home / "broken.jsonl");
  save_and_open(home / "broken.jsonl");
  reply("OK");
  EXPECT_EQ(player().status().source.name, "clip.mp4");
  EXPECT_TRUE(window->document().has_unsaved_corrections());

  save_and_open({});
  EXPECT_THAT(shell(home, "posescope summary clip-corrected.jsonl").out, HasSubstr("\"Ana\": 6 frames"));
  EXPECT_EQ(player().status().spec.text, "demo");
}

TEST_F(OpenDocument, StaysIfWhatWasToReplaceItFails) {
  open_clip({{"blazepose", "cpu"}}, 6);
  name_someone();
  pause_at(4);
  reply_soon("Discard");
  window->open(SourceSpec(home / "gone.mp4"));
  ASSERT_TRUE(at(4));
  EXPECT_THAT(view.player.notice, HasSubstr("gone.mp4: No such file"));
  EXPECT_TRUE(still_named());

  window->session().lanes().change(0, {"lost.tflite", "cpu"});
  ASSERT_TRUE(at(4));
  EXPECT_TRUE(still_named());

  reply_soon("Discard");
  window->session().lanes().change(0, {"blazepose", "ane-sim"});
  EXPECT_TRUE(until([&] { return !still_named(); }));
}

}  // namespace
}  // namespace posescope::test
