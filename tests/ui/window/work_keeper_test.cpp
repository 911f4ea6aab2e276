#include <QSettings>
#include <QStatusBar>

#include "analysed_clip.h"
#include "base/json.h"
#include "base/scope_exit.h"

namespace posescope::test {
namespace {

class KeptWork : public AnalysedClip {
 protected:
  /// Ends the window with no question, as a signal or a crash does, and starts another on something else.
  void start_again() {
    window.reset();
    start("", {{"blazepose", "ane-sim"}}, {}, true);
  }

  bool has_journal() const {
    return !shell(home, "ls .local/share/posescope/unsaved/*.json Library/*/posescope/unsaved/*.json").out.empty();
  }

  void locate(const fs::path& video) {
    const int64_t before = player().status().attempts;
    save_as(
        [&] {
          reply("Locate…");
          ASSERT_TRUE(until([&] { return view.player.attempts > before; }));
        },
        video);
  }
};

TEST_F(KeptWork, SavedInAnotherFolderIsRecentAndOfferedWithItsVideo) {
  open_clip({{"blazepose", "cpu"}}, 12);
  name_someone();
  player().set_mode({.first = 3, .last = 8});
  fs::create_directory(home / "elsewhere");
  save("Save as…", home / "elsewhere/work.jsonl");
  EXPECT_EQ(QSettings().value("recent").toStringList().value(0).toStdString(), home / "elsewhere/work.jsonl");
  EXPECT_FALSE(has_journal());

  start(home / "clip.mp4", {{"blazepose", "cpu"}}, {}, true);
  reply("Carry on");
  ASSERT_TRUE(until([&] { return view.replays() && still_named(); }));
  analysed();
  EXPECT_EQ(window->document().range(), (FrameRange{3, 8}));
  EXPECT_EQ(window->document().status().frames, 12);
}

TEST_F(KeptWork, AVideoThatHasMovedIsLocatedAndAnotherIsRefused) {
  make_clip(4);
  ASSERT_EQ(shell(home,
                  "posescope run clip.mp4 -o a.jsonl && mkdir far && mv clip.mp4 far/moved.mp4 && ffmpeg -i "
                  "far/moved.mp4 -vf hflip far/other.mp4")
                .status,
            0);
  start(home / "a.jsonl");
  locate(home / "far/other.mp4");
  ASSERT_TRUE(until([&] { return view.player.state == PlayerStatus::State::failed; }));
  EXPECT_THAT(view.player.message, HasSubstr("other.mp4 is not the source"));
  locate(home / "far/moved.mp4");
  pause_at(1);
  EXPECT_EQ(view.lanes[0].result->people.size(), 2);
}

TEST_F(KeptWork, UnsavedCorrectionsComeBackWithTheirLaneAndRange) {
  open_clip({{"blazepose", "cpu"}}, 12);
  name_someone();
  window->document().correct({Correction::Kind::exchange, 1, 2, 5});
  window->document().correct({Correction::Kind::place, 1, {}, 7, "left_knee", 7, {300.5F, 200}});
  window->document().correct({.kind = Correction::Kind::scale, .scale = line_scale({1, 2}, {301, 402}, 1.5)});
  player().set_mode({.first = 2});
  window->screenshot();
  const std::vector<Correction> made = window->document().tracks().corrections();
  const std::string row = row_of(1, angles_at(motion().at(1), 7));
  EXPECT_EQ(Journal::abandoned(), nullptr) << "another window must not offer them meanwhile";

  start_again();
  reply("Later");
  start_again();
  reply("Restore");
  ASSERT_TRUE(until([&] { return still_named(); }));
  analysed();
  EXPECT_EQ(window->document().tracks().corrections(), made);
  EXPECT_EQ(row_of(1, angles_at(motion().at(1), 7)), row);
  EXPECT_EQ(window->document().range().first, 2);
  EXPECT_EQ(window->session().lanes().specs()[0].backend, "cpu");

  reply_soon("Discard");
  EXPECT_TRUE(window->close());
  EXPECT_FALSE(has_journal());
}

TEST_F(KeptWork, CorrectionsAfterASaveComeBackOnTheSavedFile) {
  open_clip({{"blazepose", "cpu"}}, 6);
  name_someone();
  save("Save as…");
  window->document().correct({Correction::Kind::remove, 2});
  start_again();
  reply("Restore");
  ASSERT_TRUE(until([&] { return window->document().has_unsaved_corrections(); }));
  analysed();
  EXPECT_TRUE(view.replays() && still_named());
  EXPECT_FALSE(motion().contains(2));
}

TEST_F(KeptWork, CorrectionsAreNotRestoredOnAVideoThatHasChanged) {
  open_clip({{"blazepose", "cpu"}}, 6);
  name_someone();
  window.reset();
  make_clip(5);
  start_again();
  reply("Restore");
  ASSERT_TRUE(until([&] { return window->statusBar()->currentMessage().contains("clip.mp4 has changed"); }));
  EXPECT_FALSE(still_named());
  EXPECT_TRUE(has_journal());
}

TEST_F(KeptWork, CorrectionsGoByTheirPlacesAndThoseThatFitNobodyAreKept) {
  open_clip({{"blazepose", "cpu"}}, 6);
  name_someone();
  window->document().correct({Correction::Kind::remove, 2});
  window.reset();
  // Another program's ids: Ana was 2, and the deleted 1 was a ghost in a corner.
  const fs::path path =
      home /
      split(shell(home, "ls .local/share/posescope/unsaved/*.json Library/*/posescope/unsaved/*.json").out, '\n').at(0);
  Json journal = read_json(path);
  journal["corrections"][0]["id"] = 2;
  journal["corrections"][1]["id"] = 1;
  journal["corrections"][1]["anchors"][0]["box"] = {0, 0, 20, 60};
  write_file(path, journal.dump());
  start_again();
  reply("Restore");
  ASSERT_TRUE(until([&] { return window->document().has_unsaved_corrections(); }));
  EXPECT_TRUE(still_named() && motion().contains(1) && motion().contains(2));
  reply("OK");
  EXPECT_EQ(read_json(path)["corrections"], Json::array({journal["corrections"][1]}));
}

TEST_F(KeptWork, CarryingOnKeepsTheRateThatWasJustGiven) {
  open_clip({{"blazepose", "cpu"}}, 3);
  save("Save as…");
  window->open(SourceSpec(home / "clip.mp4", 240));
  reply("Carry on");
  ASSERT_TRUE(until([&] { return view.replays(); }));
  EXPECT_NEAR(view.player.source.fps, 240, 0.01);
}

TEST_F(KeptWork, SaveTakesItsOwnProposalForAVideoInAnotherFolder) {
  make_clip(2);
  fs::create_directory(home / "here");
  const ScopeExit go_back([before = fs::current_path()] { fs::current_path(before); });
  fs::current_path(home / "here");
  start("../clip.mp4", {{"blazepose", "cpu"}});
  analysed();
  save("Save");
  EXPECT_TRUE(fs::exists(home / "clip.jsonl"));
}

TEST_F(KeptWork, SaveNoticesAChangeFromElsewhereThatKeepsTheSize) {
  open_clip({{"blazepose", "cpu"}}, 2);
  save("Save as…");
  std::string text = contents(home / "clip.jsonl") + std::string(1 << 20, '\n');
  write_file(home / "clip.jsonl", text);
  window->document().mark_saved(home / "clip.jsonl");
  ASSERT_EQ(window->document().file(), home / "clip.jsonl");
  text[40'000] = ' ';
  write_file(home / "clip.jsonl", text);
  save("Save");
  EXPECT_EQ(contents(home / "clip.jsonl"), text);
  EXPECT_TRUE(fs::exists(home / "clip-2.jsonl"));
}

}  // namespace
}  // namespace posescope::test
