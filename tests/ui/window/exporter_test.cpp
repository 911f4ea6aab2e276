#include "analysed_clip.h"

namespace posescope::test {
namespace {

using Exporting = AnalysedClip;

TEST_F(Exporting, AFigureAndAVideoAreThoseOfTheCommand) {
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

TEST_F(Exporting, NetworksRunOnlyForOtherLanesAndOnlyNearTheRange) {
  open_clip({{"blazepose", "cpu"}, {"blazepose", "cpu"}}, 90);
  const int whole_clip = pose_runs.exchange(0);
  other_runs = 0;
  save("Export…", home / "first.json");
  EXPECT_EQ(pose_runs + other_runs, 0);

  player().set_mode({.first = 89, .last = 89});
  save("Export…", home / "last.jsonl");
  EXPECT_EQ(other_runs, 0) << "nobody is sought again";
  EXPECT_LT(pose_runs, whole_clip) << "two lanes take a third of the clip each";
  const auto exported = ResultFile::open(home / "last.jsonl", {});
  EXPECT_THAT(exported->frames(), testing::ElementsAre(89));
  EXPECT_EQ(exported->header.lanes.size(), 2);
}

TEST_F(Exporting, EveryLaneAndPartIsAsTheCommandGivesIt) {
  open_clip({{"blazepose", "cpu"}, {"blazepose", "ane-sim"}}, 10);
  for (const char* part : {"Hands", "3D"}) action(part)->trigger();
  save("Export…", home / "window.csv");
  const Outcome same =
      shell(home, "posescope run clip.mp4 -b cpu,ane-sim --parts hands,world -o run.csv; cmp run.csv window.csv");
  EXPECT_EQ(same.status, 0) << same.out;
}

TEST_F(Exporting, PicturesAreAsTheCommandGivesThem) {
  ASSERT_EQ(shell(home, "mkdir d; ffmpeg -ss 3 -i \"$DEMO\" -frames:v 2 -vf scale=884:-2 d/%d.png").status, 0);
  start(home / "d", {{"blazepose", "cpu"}});
  pause_at(0);
  save("Export…", home / "window.csv");
  const Outcome same = shell(home, "posescope run d -o run.csv; cmp run.csv window.csv");
  EXPECT_EQ(same.status, 0) << same.out;
}

TEST_F(Exporting, OnePersonOfAReplayIsInTheFirstLaneAlone) {
  make_clip(3);
  ASSERT_EQ(shell(home, "posescope run clip.mp4 -b cpu,cpu -o both.jsonl").status, 0);
  start(home / "both.jsonl");
  pause_at(0);
  analysed();
  press(Qt::Key_P);
  save("Export the selected person…", home / "one.jsonl");
  const std::vector<Result> results = ResultFile::open(home / "one.jsonl", {})->results(0);
  ASSERT_EQ(results.size(), 1);
  EXPECT_EQ(results[0].people.size(), 1);
}

TEST_F(Exporting, AVideoThatWasReplacedMeanwhileIsNotDrawnOn) {
  open_clip({{"blazepose", "cpu"}}, 6);
  ASSERT_EQ(shell(home, "ffmpeg -i clip.mp4 -vf hflip other.mp4 && mv other.mp4 clip.mp4").status, 0);
  window->exporter().export_to({home / "drawn.mp4", "mp4"});
  ASSERT_TRUE(until([&] { return find<QMessageBox>() != nullptr; }));
  EXPECT_THAT(find<QMessageBox>()->text().toStdString(), HasSubstr("clip.mp4 is not the source"));
  EXPECT_FALSE(fs::exists(home / "drawn.mp4"));
}

}  // namespace
}  // namespace posescope::test
