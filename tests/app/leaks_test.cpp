// What must not reach a terminal, a picture or a report.
#include "base/output_file.h"
#include "command.h"

namespace posescope::test {
namespace {

using testing::Not;
using Leaks = Command;

TEST_F(Leaks, TheStoredPrivacyHoldsInEveryPicture) {
#ifdef __APPLE__
  GTEST_SKIP() << "a Mac's settings can't be put in a folder of the test's";
#endif
  make_picture();
  fs::create_directories(folder / "config/posescope");
  write_file(folder / "config/posescope/posescope.conf", "[privacy]\nfaces=true\n");
  std::vector<int> joints(51);
  joints[0] = joints[1] = joints[2] = 2;
  const Json person{{"image_id", 1}, {"bbox", {0, 0, 20, 20}}, {"area", 400}, {"keypoints", joints}};
  write_file(folder / "labels.json",
             Json{{"images", {{{"id", 1}, {"file_name", "plain.png"}}}}, {"annotations", {person}}}.dump());
  const std::string stored = "XDG_CONFIG_HOME=$PWD/config posescope ";
  for (const auto& [command, picture] : {std::pair<std::string, std::string>{"run plain.png -o a.png", "a.png"},
                                         {"eval . --labels labels.json --worst w", "w/worst-01-plain.jpg"}}) {
    sh(stored + command);
    EXPECT_THAT(last.err, testing::StartsWith("Privacy is on")) << command;
    const std::string as_stored = contents(folder / picture);
    sh("posescope " + command + " --privacy faces");
    EXPECT_TRUE(contents(folder / picture) == as_stored) << command;
    sh(stored + command + " --privacy off");
    EXPECT_FALSE(contents(folder / picture) == as_stored) << command;
  }
  sh(stored + "plain.png --screenshot s.png");
  EXPECT_THAT(last.err, testing::StartsWith("Privacy is on"));
  sh(stored + "run plain.png -o a.csv");
  EXPECT_THAT(last.err, Not(HasSubstr("Privacy")));
}

TEST_F(Leaks, NoCommandRepeatsAStreamsPassword) {
  for (const std::string url : {"rtsp://me:hunter2@127.0.0.1:1/a", "'http://127.0.0.1:1/a?pwd=hunter2'"}) {
    for (const std::string command : {"summary", "eval --labels a.json", "rnu", "inspect", "run demo --format csv -o",
                                      "run demo -o a.csv --frames", "bench -m"}) {
      sh("posescope " + command + " " + url, 2);
      EXPECT_THAT(last.err, Not(HasSubstr("hunter2"))) << command;
    }
  }
}

TEST_F(Leaks, AReportsFiguresHaveNoFolders) {
  make_known();
  sh("mkdir -p secret/v1 secret/v2; cp heatmaps.onnx secret/v1; cp heatmaps.onnx secret/v2; cp yolox.onnx secret");
  const std::string figures =
      sh("posescope report man.png --frames 1 -m $PWD/secret/v1/heatmaps.onnx,secret/v2/heatmaps.onnx "
         "--detector secret/yolox.onnx -o r.md --json");
  EXPECT_THAT(figures + contents(folder / "r.md"), Not(HasSubstr("secret")));
  EXPECT_EQ(Json::parse(figures)["lanes"][1]["model"], "v2/heatmaps.onnx");
}

TEST_F(Leaks, ANamesControlCharactersDontReachTheTerminal) {
  std::vector<Json> lines = poses("demo --frames 1");
  lines[0]["names"]["1"] = "A\x1b[2J\x7f\u009bna é";
  write_file(folder / "a.jsonl", lines[0].dump() + "\n" + lines[1].dump() + "\n");
  for (const std::string command : {"summary a.jsonl", "summary a.jsonl --csv", "run a.jsonl --format csv -o -"}) {
    const std::string text = sh("posescope " + command);
    EXPECT_THAT(text, HasSubstr("na é")) << command;
    for (const char* control : {"\x1b", "\x7f", "\u009b"}) EXPECT_THAT(text, Not(HasSubstr(control))) << command;
  }
}

}  // namespace
}  // namespace posescope::test
