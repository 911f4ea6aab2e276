#include "command.h"

namespace posescope::test {
namespace {

using testing::Not;
using RunCommand = Command;

TEST_F(RunCommand, RunWritesTheResultFormatAndIsDeterministic) {
  const std::string arguments = "demo --frames 3 --backend cpu,ane-sim";
  auto lines = poses(arguments), again = poses(arguments + " --threads 1");
  ASSERT_EQ(lines.size(), 7);
  EXPECT_EQ(lines[0]["format"], "posescope");
  EXPECT_EQ(lines[0]["version"], 1);
  EXPECT_EQ(lines[0]["source"]["fingerprint"]["frames"], 230);
  lines[0]["source"].erase("fingerprint");
  EXPECT_EQ(lines[0]["source"], Json::parse(R"({"name": "demo.mp4", "width": 1768, "height": 994, "fps": 30})"));
  EXPECT_EQ(lines[0]["lanes"][1]["backend"], "ane-sim");
  EXPECT_EQ(lines[0]["lanes"][0]["joints"][1], "left_eye_inner");
  for (int i = 1; i < 7; ++i) {
    EXPECT_EQ(lines[i]["frame"], (i - 1) / 2);
    EXPECT_EQ(lines[i]["lane"], (i - 1) % 2);
    EXPECT_EQ(lines[i]["people"].at(0)["keypoints"].size(), 33);
    EXPECT_GT(lines[i]["ms"]["total"], 0);
    EXPECT_EQ(lines[i]["people"], again[i]["people"]);
  }
}

TEST_F(RunCommand, FramesSideBySideGiveWhatTheyGiveInTurnAndSaySo) {
  if (usable_threads(2) < 2) GTEST_SKIP() << "needs two cores";
  const std::string model =
      fmt::format(" --max-people 3 -m '{}:size=64x64'", (tests_folder() / "data/networks/yolo-pose.onnx").string());
  for (const std::string job : {"demo --frames 29 --causal", "demo --start 1 --end 1.9"}) {
    const std::vector<Json> batched = poses(job + model + " --threads 2"),
                            in_turn = poses(job + model + " --threads 1");
    EXPECT_THAT(batched.at(0)["lanes"][0].value("caveat", ""), testing::StartsWith("batched"));
    EXPECT_FALSE(in_turn.at(0)["lanes"][0].contains("caveat"));
    ASSERT_EQ(batched.size(), in_turn.size());
    for (size_t i = 1; i < batched.size(); ++i) {
      EXPECT_EQ(batched[i]["frame"], in_turn[i]["frame"]);
      EXPECT_EQ(batched[i]["people"], in_turn[i]["people"]);
      EXPECT_FALSE(batched[i]["people"].empty());
      EXPECT_GT(batched[i]["ms"]["network"], 0);
    }
  }
  const Json compared = poses("demo --frames 16 --backend cpu,cpu-int8" + model).at(0)["lanes"][0];
  EXPECT_FALSE(compared.contains("caveat"));
}

TEST_F(RunCommand, EachLaneFindsWhatItFindsAloneUnderIdsInCommon) {
  const std::string data = environment("POSESCOPE_TEST_DATA");
  if (data.empty()) GTEST_SKIP() << "needs tracks/campus.mp4, TinyPose and YOLO in POSESCOPE_TEST_DATA";
  const std::string clip = data + "/tracks/campus.mp4 --frames 20 -m ";
  std::vector<std::string> models{"blazepose", data + "/models/tinypose.onnx",
                                  data + "/brought/yolo26n-pose-end2end.onnx"};
  const auto without_ids = [](Json line) {
    for (Json& person : line["people"]) person.erase("id");
    return line["people"];
  };
  std::map<std::string, std::vector<Json>> alone;
  for (const std::string& model : models) alone[model] = poses(clip + model);
  for (int order = 0; order < 2; ++order, std::ranges::reverse(models)) {
    const std::vector<Json> lines = poses(clip + join(models, ","));
    EXPECT_THAT(last.err, testing::ContainsRegex("blazepose on cpu: [0-9.]+ people a frame"));
    ASSERT_EQ(lines.size(), 61);
    std::map<std::pair<int, int>, double> middles;  // The key is a frame and an id.
    int in_common = 0;
    for (const Json& line : std::span(lines).subspan(1)) {
      const int frame = line["frame"];
      EXPECT_EQ(without_ids(line), without_ids(alone[models[line["lane"]]][frame + 1]));
      if (line["lane"] == 0) {
        EXPECT_EQ(line["people"], alone[models[0]][frame + 1]["people"]) << "the first lane keeps its ids";
      }
      for (const Json& person : line["people"]) {
        const double middle = person["box"][0].get<double>() + person["box"][2].get<double>() / 2;
        const auto [seen, is_first] = middles.try_emplace({frame, person["id"]}, middle);
        EXPECT_NEAR(seen->second, middle, person["box"][3].get<double>() / 4);
        in_common += is_first ? 0 : 1;
      }
    }
    EXPECT_GT(in_common, 20 * 2 * 2) << "at least two walkers are in plain view of every lane";
  }
}

TEST_F(RunCommand, EachBoxGivesOnePersonAndTheLimitHolds) {
  make_picture();
  EXPECT_EQ(poses("plain.png --box 0,0,20.5,20 --box 0,0,20.5,20 --box 100,90,250,480").at(1)["people"].size(), 3);
  sh("ff -ss 3.3 -i \"$DEMO\" -frames:v 1 both.png");
  EXPECT_EQ(poses("both.png").at(1)["people"].size(), 2);
  EXPECT_EQ(poses("both.png --max-people 1").at(1)["people"].size(), 1);
  refuses("posescope run plain.png -o - --box 1,2,3", "X,Y,W,H");
}

TEST_F(RunCommand, TheLimitAppliesToBoxesToo) {
  make_picture();
  const Json people = poses("plain.png --box 0,0,20,20 --box 100,90,250,480 --max-people 1").at(1)["people"];
  ASSERT_EQ(people.size(), 1);
  EXPECT_GT(people[0]["score"], 0.5);
}

TEST_F(RunCommand, AJointOutsideTheFrameIsNotSeen) {
  make_picture();
  sh("ff -i plain.png -vf crop=480:300:0:0 top.png");
  const Json joints = poses("top.png").at(1)["people"].at(0)["keypoints"];
  int outside = 0;
  for (const Json& joint : joints) {
    if (joint[1] < 299.5) continue;
    EXPECT_EQ(joint[2], 0) << joint;
    ++outside;
  }
  EXPECT_GT(outside, 0);
}

TEST_F(RunCommand, RunEndsWithWhoWasSeen) {
  EXPECT_THAT(sh("posescope run demo --frames 60 -o a.csv 2>&1"),
              testing::ContainsRegex("id 1: seen in 100% of frames .60 of 60., from frame 0 to 59\nid 2: .* to 59\n$"));
  EXPECT_THAT(sh("ff -f lavfi -i color=gray -frames:v 2 empty.mp4; posescope run empty.mp4 -o a.csv 2>&1"),
              testing::EndsWith("Nobody was seen\n"));
}

TEST_F(RunCommand, ZeroLagSmoothsTheSamePeopleForEveryOutput) {
  const std::string arguments = "demo --frames 12 -b cpu,ane-sim";
  const auto raw = poses(arguments + " --no-smooth"), both = poses(arguments + " --zero-lag");
  ASSERT_EQ(both.size(), raw.size());
  const auto nose = [](const Json& line) { return line["people"].at(0)["keypoints"][0][0].get<double>(); };
  for (size_t line = 1; line < raw.size(); ++line) EXPECT_NEAR(nose(both[line]), nose(raw[line]), 3);
  EXPECT_NE(nose(both[1]), nose(raw[1])) << "only later frames can move the first";
  sh("for flag in '' --heatmap; do posescope run demo --frames 3 --zero-lag $flag -o a$flag.png; done");
  EXPECT_NE(contents(folder / "a.png"), contents(folder / "a--heatmap.png"));
  refuses("posescope run 0 --zero-lag -o -", "needs a file");
  EXPECT_EQ(poses(arguments)[1]["people"], both[1]["people"]) << "it is the default";
}

TEST_F(RunCommand, RealTimeHoldsEachFrameBack) {
  sh("ff -f lavfi -i testsrc=s=64x48:r=1/8 -frames:v 40 a.mkv; posescope run a.mkv -o a.jsonl");
  // Without the flag, the other 39 lines would follow the first at once.
  sh("mkfifo pipe; posescope run a.jsonl --realtime -o - > pipe & exec < pipe; read -r header; read -r first; "
     "sleep 0.2; kill -KILL $!; cat > rest");
  EXPECT_LT(std::ranges::count(contents(folder / "rest"), '\n'), 39);
}

TEST_F(RunCommand, AFlagThatOnlyDrawsSaysSo) {
  sh("posescope run demo --frames 1 --angles -o angles.csv");
  EXPECT_THAT(last.err, HasSubstr("use --format angles"));
  sh("posescope run demo --frames 1 --angles --boxes -o a.png");
  EXPECT_THAT(last.err, Not(HasSubstr("warning")));
}

TEST_F(RunCommand, ALaneThatOverflowsFailsInsteadOfSeeingNobody) {
  const std::string run = "posescope run demo --frames 1 -o a.jsonl -b ane-sim ", huge = ":mean=0:std=1e-5";
  sh(run + "-m " + network("simcc17") + huge, 2);
  EXPECT_THAT(last.err, HasSubstr("simcc17.onnx, adjusted fails on ane-sim: layer '/stem/"));
  sh(run + "--detector " + network("yolox") + huge, 2);
  EXPECT_THAT(last.err, HasSubstr("the detector fails on ane-sim: layer '"));
  EXPECT_FALSE(fs::exists(folder / "a.jsonl"));
  sh("posescope infer -b ane-sim -i @fill~f32~1e6 -o out " + network("simcc17"));
  EXPECT_THAT(last.err, HasSubstr("warning: on ane-sim, layer '/stem/"));
}

}  // namespace
}  // namespace posescope::test
