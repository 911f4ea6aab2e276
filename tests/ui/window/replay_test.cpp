// Saved results go onto the frames that they were made from, or say why not.
#include <QStandardPaths>
#include <opencv2/core.hpp>

#include "base/output_file.h"
#include "base/text.h"
#include "fixture.h"

namespace posescope::test {
namespace {

class Replays : public Window {
 protected:
  std::string sh(const std::string& command) {
    const Outcome outcome = shell(home, "set -e; ff() { ffmpeg -v error -y \"$@\"; }; " + command);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  /// a.mp4, of the demo clip's man alone, and its a.jsonl.
  void make_results(int frames, const std::string& options = "") {
    sh(fmt::format("ff -i \"$DEMO\" -frames:v {} -vf crop=480:480:420:20,setsar=1 {} a.mp4", frames, options));
    sh("posescope run a.mp4 -o a.jsonl");
  }

  void replay(const fs::path& path) { start(home / path, {{"no model", "cpu"}}); }
  bool fails_with(const std::string& cause) {
    return until([&] { return view.player.state == PlayerStatus::State::failed; }) &&
           view.player.message.find(cause) != std::string::npos;
  }
  Point nose(size_t lane = 0) const { return view.lanes.at(lane).result->people.at(0).keypoints[0].at; }
};

TEST_F(Replays, AFileThatIsShortenedMeanwhileIsNamed) {
  make_results(40);
  replay("a.jsonl");
  pause_at(0);
  fs::resize_file(home / "a.jsonl", 100);
  window->session().player().seek(39);
  EXPECT_TRUE(fails_with("a.jsonl was shortened")) << view.player.message;
}

TEST_F(Replays, ASeekPastBadPacketsKeepsTheFramesNumbers) {
  make_results(70, "-g 1");
  std::string video = contents(home / "a.mp4");
  const auto places =
      split(sh("ffprobe -v error -select_streams v -show_entries packet=pos -of csv=p=0 a.mp4 | grep ."), '\n');
  for (const int bad : {5, 6, 7}) video.replace(std::stoul(places.at(bad)), 8, 8, '\xff');
  write_file(home / "a.mp4", video);
  sh("posescope run a.mp4 -o a.jsonl");
  std::vector<Frame> frames;
  for (const auto source = open_source(SourceSpec(home / "a.mp4"), [](const std::string&) {});
       auto frame = source->read();)
    frames.push_back(*frame);
  ASSERT_EQ(frames.size(), 67);
  replay("a.jsonl");
  for (const int frame : {60, 59, 3, 66}) {
    pause_at(frame);
    EXPECT_EQ(cv::norm(view.frame->image, frames[frame].image), 0) << frame;
  }
}

TEST_F(Replays, AVideoOfAnotherSizeIsFittedOrRefused) {
  make_results(2);
  replay("a.jsonl");
  pause_at(0);
  const Point full = nose();
  sh("mv a.mp4 full.mp4; ff -i full.mp4 -vf scale=240:240 a.mp4");
  replay("a.jsonl");
  pause_at(0);
  EXPECT_LT(cv::norm(nose() - full / 2), 0.5);
  EXPECT_THAT(view.player.notice, HasSubstr("is 240×240, but the results were made from 480×480"));
  sh("ff -i full.mp4 -vf scale=480:240,setsar=1 a.mp4");
  replay("a.jsonl");
  EXPECT_TRUE(fails_with("another shape")) << view.player.message;
}

TEST_F(Replays, ASnapshotGivesEachLaneItsOwnPane) {
  start("demo");
  pause_at(0);
  const Point live = nose(1);
  press(Qt::Key_P, Qt::ControlModifier);
  window.reset();
  const fs::path folder = QStandardPaths::writableLocation(QStandardPaths::PicturesLocation).toStdString();
  replay(fs::path(fs::directory_iterator(folder / "posescope")->path()).replace_extension(".jsonl"));
  pause_at(0);
  EXPECT_LT(cv::norm(nose(1) - live), 0.01);
  EXPECT_EQ(cv::norm(view.lanes[1].result->frame.image, view.frame->image.colRange(1768, 2 * 1768)), 0);
}

TEST_F(Replays, ResultsInsideTheirFolderFollowThePicturesNames) {
  sh("mkdir d; ff -i \"$DEMO\" -frames:v 1 d/man.png; ff -f lavfi -i color=gray -frames:v 1 d/wall.png; "
     "posescope run d -o d/a.jsonl; cp d/wall.png d/added.png; mv d renamed");
  replay("renamed/a.jsonl");
  for (const int frame : {0, 1, 2}) {
    pause_at(frame);
    EXPECT_EQ(view.lanes[0].result->people.size(), view.frame->file == "man.png" ? 1 : 0) << frame;
  }
}

}  // namespace
}  // namespace posescope::test
