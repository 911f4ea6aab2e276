#include "live/saving.h"

#include <csignal>
#include <sys/wait.h>
#include <thread>

#include "live/recorder.h"
#include "poses.h"
#include "support.h"

namespace posescope::test {
namespace {

const Header walk{{.name = "walk.mp4", .size = {640, 480}, .fps = 30}, {{"model", "cpu", "", pose_at({}).skeleton}}};

/// Does what Save does for a document that was opened from this file.
void save_with_a_name(const fs::path& path) {
  const auto saved =
      std::make_shared<Analysis>(Analysis::Subject{.source = "walk.mp4", .info = walk.source, .saved_path = path},
                                 ResultFile::open(path, ignore_warning));
  const ExportRequest request{.subject = {.analysis = saved},
                              .output = {path, "jsonl"},
                              .formats = data_formats(),
                              .excerpt = {.corrections = {{.kind = Correction::Kind::name, .id = 1, .name = "Ana"}}},
                              .saved_range = FrameRange()};
  export_results(nullptr, request, ignore_progress, ignore_warning, {});
}

TEST(Save, AKillAtAnyMomentLeavesTheWholeOldDocumentOrTheWholeNewOne) {
  const Folder folder;
  const fs::path path = folder / "work.jsonl";
  const std::unique_ptr<Writer> writer = jsonl_format().open(path, walk);
  for (int frame = 0; frame < 600; ++frame)
    writer->write(
        {.frame = {.index = frame, .time = frame / 30.0}, .people = {with_id(pose_at(cv::Point(frame, 200)))}});
  writer->finish(Ending::whole);
  const std::string before = contents(path);
  const double start = steady_seconds();
  save_with_a_name(path);
  const double seconds = steady_seconds() - start;  // This only spreads the kills over the job.
  const std::string after = contents(path);
  ASSERT_NE(after, before);

  Random random;
  int interrupted = 0;
  for (int turn = 0; turn < 60; ++turn) {
    write_file(path, before);
    const pid_t child = fork();
    if (child == 0) {
      save_with_a_name(path);
      _exit(0);
    }
    std::this_thread::sleep_for(
        std::chrono::duration<double>(seconds * static_cast<double>(random.between(0, 130)) / 100));
    kill(child, SIGKILL);
    int status = 0;
    waitpid(child, &status, 0);
    const std::string found = contents(path);
    ASSERT_TRUE(found == after || (found == before && WIFSIGNALED(status))) << "turn " << turn;
    interrupted += found == before ? 1 : 0;
  }
  EXPECT_GT(interrupted, 0);
}

TEST(Recorder, CountsTheFramesThatItLeavesOut) {
  const Folder folder;
  const cv::Mat picture = cv::Mat::zeros(1080, 1920, CV_8UC3);
  SessionView view{.player = {.source = walk.source}};
  view.lanes.push_back({.info = walk.lanes[0], .result = std::make_shared<Result>(Result{{picture}})});
  Recorder recorder(folder / "take.mp4", view);
  for (int frame = 0; frame < 500; ++frame)
    recorder.add({.frame = {.image = picture, .time = frame / 30.0, .captured = frame / 30.0}}, {});
  ASSERT_EQ(recorder.finish(), "");
  EXPECT_GT(recorder.dropped(), 0);
  EXPECT_EQ(recorder.dropped() + std::ssize(ResultFile::open(folder / "take.jsonl", {})->frames()), 500);
}

}  // namespace
}  // namespace posescope::test
