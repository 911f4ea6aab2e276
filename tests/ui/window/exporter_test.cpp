#include "analysed_clip.h"
#include "base/output_file.h"
#include "render/picture_formats.h"
#include "window/dropped_files.h"

namespace posescope::test {
namespace {

using Exporting = AnalysedClip;

TEST_F(Exporting, AFigureAndAVideoAreThoseOfTheCommand) {
  open_clip();
  const int id = window->document().person().value();
  export_as({{"What", "Figure"}, {"Who", QString("#%1").arg(id)}}, home / "window.png");
  export_as({{"What", "Video with a curve"}});
  const Outcome same = shell(
      home, fmt::format("posescope run clip.mp4 --person {} --format figure -o run.png; cmp run.png window.png", id));
  EXPECT_EQ(same.status, 0) << same.out;
  const auto video = open_source(SourceSpec(home / "clip-curves.mp4"), {});
  EXPECT_EQ(video->info.frames, 30);
  EXPECT_GT(video->info.size.height, 600);
}

TEST_F(Exporting, NetworksRunOnlyForFurtherPartsAndOnlyNearTheRange) {
  open_clip({{"blazepose", "cpu"}, {"blazepose", "cpu"}}, 90);
  const int whole_clip = pose_runs.exchange(0);
  other_runs = 0;
  export_as({{"What", "COCO"}}, home / "first.json");
  EXPECT_EQ(pose_runs + other_runs, 0);

  player().set_mode({.first = 89, .last = 89});
  action("3D")->trigger();
  window->screenshot();
  export_as({{"What", "Results"}, {"Lanes", "BlazePose"}}, home / "last.jsonl");
  EXPECT_EQ(other_runs, 0) << "nobody is sought again";
  EXPECT_LT(pose_runs, whole_clip / 2) << "it takes the last third of the clip";
  const auto exported = ResultFile::open(home / "last.jsonl", {});
  EXPECT_THAT(exported->frames(), testing::ElementsAre(89));
  EXPECT_FALSE(exported->results(89)[0].people.at(0).world.empty());
}

TEST_F(Exporting, EveryLaneAndPartIsAsTheCommandGivesIt) {
  open_clip({{"blazepose", "cpu"}, {"blazepose", "ane-sim"}}, 10);
  for (const char* part : {"Hands", "3D"}) action(part)->trigger();
  export_as({{"What", "Table of joints"}, {"Lanes", "All"}}, home / "window.csv");
  const Outcome same =
      shell(home, "posescope run clip.mp4 -b cpu,ane-sim --parts hands,world -o run.csv; cmp run.csv window.csv");
  EXPECT_EQ(same.status, 0) << same.out;
}

TEST_F(Exporting, PicturesAreAsTheCommandGivesThem) {
  ASSERT_EQ(shell(home, "mkdir d; ffmpeg -ss 3 -i \"$DEMO\" -frames:v 2 -vf scale=884:-2 d/%d.png").status, 0);
  start(home / "d", {{"blazepose", "cpu"}});
  pause_at(0);
  export_as({}, home / "window.csv");
  const Outcome same = shell(home, "posescope run d -o run.csv; cmp run.csv window.csv");
  EXPECT_EQ(same.status, 0) << same.out;
}

TEST_F(Exporting, OnePersonOfAReplayComesFromTheChosenLane) {
  make_clip(3);
  ASSERT_EQ(shell(home, "posescope run clip.mp4 -b cpu,ane-sim -o both.jsonl").status, 0);
  start(home / "both.jsonl");
  pause_at(0);
  analysed();
  press(Qt::Key_P);
  export_as({{"What", "Results"}, {"Lanes", "BlazePose · Neural"}}, home / "one.jsonl");
  const Pose wanted = ResultFile::open(home / "both.jsonl", {})->results(0)[1].people.at(0);
  const std::vector<Result> results = ResultFile::open(home / "one.jsonl", {})->results(0);
  ASSERT_EQ(results.size(), 1);
  ASSERT_EQ(results[0].people.size(), 1);
  EXPECT_EQ(results[0].people[0].keypoints[0].at, wanted.keypoints[0].at);
}

TEST_F(Exporting, ATableHasOneLaneUnlessAllAreChosen) {
  open_clip({{"blazepose", "cpu"}, {"blazepose", "ane-sim"}}, 4);
  action("Lanes")->trigger();
  export_as({}, "typed.v2");
  export_as({{"Lanes", "BlazePose · Neural"}}, home / "second.csv");
  const Outcome same =
      shell(home,
            "posescope run clip.mp4 -o one.csv && cmp one.csv typed.v2.csv && "
            "posescope run clip.mp4 -b cpu,ane-sim -o both.csv && grep ane-sim both.csv | cut -d , -f 5- > a && "
            "grep -v ^frame second.csv | cut -d , -f 5- | cmp - a");
  EXPECT_EQ(same.status, 0) << same.out;
}

TEST_F(Exporting, TheDialogOffersEveryFormatOfFiles) {
  open_clip({{"blazepose", "cpu"}}, 2);
  const ExportDialog dialog(window->document(), {{SourceSpec(home / "clip.mp4")}, {{"blazepose", "cpu"}}},
                            window.get());
  for (const Format& format : all_formats({})) {
    const bool offered = dialog.findChild<QComboBox*>("What")->findData(qt(format.name)) >= 0;
    EXPECT_EQ(offered, !format.extensions.empty()) << format.name;
  }
}

TEST_F(Exporting, AFileIsReplacedOnlyIfTheUserSaysSo) {
  open_clip({{"blazepose", "cpu"}}, 2);
  write_file(home / "old.csv", "old");
  QTimer::singleShot(0, window.get(), [&] {
    reply_soon("No");
    fill_in_export({}, home / "old");
    find<ExportDialog>()->reject();
  });
  action("Export…")->trigger();
  EXPECT_EQ(find<QProgressDialog>(), nullptr);
  EXPECT_EQ(contents(home / "old.csv"), "old");
}

TEST_F(Exporting, AFolderOfVideosIsExportedInTurnPastABrokenOne) {
  open_clip({{"blazepose", "cpu"}}, 3);
  name_someone();
  ASSERT_EQ(shell(home,
                  "mkdir d; cp clip.mp4 d/a.mp4; echo no > d/b.mp4; ffmpeg -i clip.mp4 -vf hflip d/c.MOV; "
                  "posescope run clip.mp4 -o d/drawn.mp4; echo old > d/c-angles.csv")
                .status,
            0);
  drop({home / "d"});
  QTimer::singleShot(0, window.get(), [&] { QTimer::singleShot(0, window.get(), [&] { fill_in_export({}); }); });
  ASSERT_TRUE(until([&] { return find<QMessageBox>() != nullptr; }));
  EXPECT_THAT(find<QMessageBox>()->text().toStdString(), testing::AllOf(HasSubstr("2 of 3"), HasSubstr("b.mp4")));
  const Outcome same = shell(home,
                             "posescope run d/a.mp4 d/c.MOV --format angles -o {name}.csv && cmp a.csv d/a-angles.csv "
                             "&& cmp c.csv d/c-angles?2.csv");
  EXPECT_EQ(same.status, 0) << same.out;
  EXPECT_EQ(contents(home / "d/c-angles.csv"), "old\n");
  EXPECT_TRUE(still_named());
}

TEST_F(Exporting, SaveAsksOnceAndNeverWritesOverAnotherProgramsFile) {
  open_clip({{"blazepose", "cpu"}}, 2);
  save("Save", home / "work.jsonl");
  name_someone();
  press(Qt::Key_S, Qt::ControlModifier);
  EXPECT_EQ(ResultFile::open(home / "work.jsonl", {})->header.names, (Names{{1, "Ana"}}));
  EXPECT_FALSE(window->document().has_unsaved_corrections());

  start(home / "work.jsonl", {{"blazepose", "cpu"}}, {}, true);
  pause_at(0);
  EXPECT_TRUE(until([&] { return window->document().file() == home / "work.jsonl"; }));
  ASSERT_EQ(shell(home, "posescope run clip.mp4 -o work.jsonl").status, 0);
  EXPECT_EQ(window->document().file(), "");
}

TEST_F(Exporting, AVideoThatWasReplacedMeanwhileIsNotDrawnOn) {
  open_clip({{"blazepose", "cpu"}}, 6);
  ASSERT_EQ(shell(home, "ffmpeg -i clip.mp4 -vf hflip other.mp4 && mv other.mp4 clip.mp4").status, 0);
  window->exporter().export_to({{home / "drawn.mp4", "mp4"}});
  ASSERT_TRUE(until([&] { return find<QMessageBox>() != nullptr; }));
  EXPECT_THAT(find<QMessageBox>()->text().toStdString(), HasSubstr("clip.mp4 is not the source"));
  EXPECT_FALSE(fs::exists(home / "drawn.mp4"));
}

TEST_F(Exporting, ADroppedFolderGivesEveryKindOfVideoAndNamesTheRest) {
  fs::create_directory(home / "d");
  for (const char* name : {"a.MXF", "b.gif", "c.mts", "notes.txt", "photo.jpg", ".DS_Store"})
    write_file(home / "d" / name, "x");
  std::string said;
  const auto sources =
      dropped_sources({QUrl::fromLocalFile(qt(home / "d"))}, [&](const std::string& text) { said = text; });
  EXPECT_EQ(sources.size(), 3);
  EXPECT_EQ(said, "d: passed over notes.txt and 1 more");
}

}  // namespace
}  // namespace posescope::test
