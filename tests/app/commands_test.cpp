#include <gtest/gtest-spi.h>
#include <sys/socket.h>

#include "command.h"
#include "server.h"
#include "tensor/tensor_file.h"

namespace posescope::test {
namespace {

TEST_F(Command, RunWritesTheResultFormatAndIsDeterministic) {
  const std::string arguments = "demo --frames 3 --backend cpu,ane-sim";
  auto lines = poses(arguments), again = poses(arguments + " --threads 1");
  ASSERT_EQ(lines.size(), 7);
  EXPECT_EQ(lines[0]["format"], "posescope");
  EXPECT_EQ(lines[0]["version"], 1);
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

TEST_F(Command, EachBoxGivesOnePersonAndTheLimitHolds) {
  make_picture();
  EXPECT_EQ(poses("plain.png --box 0,0,20.5,20 --box 0,0,20.5,20 --box 100,90,250,480").at(1)["people"].size(), 3);
  sh("ff -ss 3.3 -i \"$DEMO\" -frames:v 1 both.png");
  EXPECT_EQ(poses("both.png").at(1)["people"].size(), 2);
  EXPECT_EQ(poses("both.png --max-people 1").at(1)["people"].size(), 1);
  refuses("posescope run plain.png -o - --box 1,2,3", "X,Y,W,H");
}

TEST_F(Command, TheLimitAppliesToBoxesToo) {
  make_picture();
  const Json people = poses("plain.png --box 0,0,20,20 --box 100,90,250,480 --max-people 1").at(1)["people"];
  ASSERT_EQ(people.size(), 1);
  EXPECT_GT(people[0]["score"], 0.5);
}

TEST_F(Command, AJointOutsideTheFrameIsNotSeen) {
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

TEST_F(Command, RunEndsWithWhoWasSeen) {
  EXPECT_THAT(sh("posescope run demo --frames 60 -o a.csv 2>&1"),
              testing::ContainsRegex("id 1: seen in 100% of frames .60 of 60., from frame 0 to 59\nid 2: .* to 59\n$"));
  EXPECT_THAT(sh("ff -f lavfi -i color=gray -frames:v 2 empty.mp4; posescope run empty.mp4 -o a.csv 2>&1"),
              testing::EndsWith("Nobody was seen\n"));
}

TEST_F(Command, SmoothingIsTheDefaultAndTheLastFlagWins) {
  make_video();
  const auto people = [&](const std::string& flags) { return poses("plain.mp4 " + flags).back()["people"]; };
  const Json smoothed = people("--smooth"), raw = people("--no-smooth");
  EXPECT_NE(smoothed, raw);
  EXPECT_EQ(people(""), smoothed);
  EXPECT_EQ(people("--no-smooth --smooth"), smoothed);
  EXPECT_EQ(people("--smooth --no-smooth"), raw);
}

TEST_F(Command, ZeroLagSmoothsTheSamePeopleForEveryOutput) {
  const std::string arguments = "demo --frames 12 -b cpu,ane-sim";
  const auto raw = poses(arguments + " --no-smooth"), both = poses(arguments + " --zero-lag");
  ASSERT_EQ(both.size(), raw.size());
  const auto nose = [](const Json& line) { return line["people"].at(0)["keypoints"][0][0].get<double>(); };
  for (size_t line = 1; line < raw.size(); ++line) EXPECT_NEAR(nose(both[line]), nose(raw[line]), 3);
  EXPECT_NE(nose(both[1]), nose(raw[1])) << "only later frames can move the first";
  sh("for flag in '' --heatmap; do posescope run demo --frames 3 --zero-lag $flag -o a$flag.png; done");
  EXPECT_NE(contents(folder / "a.png"), contents(folder / "a--heatmap.png"));
  refuses("posescope run 0 --zero-lag -o -", "needs a file");
  refuses("posescope run demo --zero-lag --no-smooth -o -", "--no-smooth");
}

TEST_F(Command, NamesStayTextInTables) {
  make_picture();
  sh("mv plain.png '@x.png'; posescope run @x.png --box 1,1,400,600 -m " + checkpoint("plus").string() +
     " -o a.csv -o d.csv --format csv,deeplabcut");
  EXPECT_THAT(contents(folder / "a.csv"), testing::AllOf(HasSubstr(",'@x.png,"), HasSubstr(R"(,"'=tail,_""tip""",)")));
  EXPECT_THAT(contents(folder / "d.csv"), HasSubstr(R"(,"'=tail,_""tip""",)"));
}

TEST_F(Command, AnUnseenJointLeavesAnEmptyAngle) {
  make_picture();
  const auto cells = split(
      split(sh("ff -i plain.png -vf crop=480:300:0:0 top.png; posescope run top.png -o - --format angles"), '\n').at(1),
      ',');
  ASSERT_EQ(cells.size(), 18);
  EXPECT_GT(parse_number(cells[7]).value_or(0), 90) << "the left elbow";
  EXPECT_EQ(cells[13], "") << "the left knee";
}

TEST_F(Command, OpenPoseFilesHaveBody25sOrder) {
  make_picture();
  const Json joints = poses("plain.png").at(1)["people"].at(0)["keypoints"];
  const Json body = Json::parse(
      sh("posescope run plain.png -o op --format openpose && cat op/plain_keypoints.json"))["people"][0]
                                                                                           ["pose_keypoints_2d"];
  ASSERT_EQ(body.size(), 75);
  EXPECT_EQ(body[3 * 4], joints[16][0]) << "the right wrist";
  EXPECT_NEAR(body[3 * 1], (joints[11][0].get<double>() + joints[12][0].get<double>()) / 2, 2e-3) << "the neck";
}

TEST_F(Command, AWholeBodyModelFillsOpenPosesHandsAndFace) {
  make_picture();
  const Json joints = poses("plain.png --box 99,99,200,400 -o op --format jsonl,openpose -m " + network("simcc133"))
                          .at(1)["people"]
                          .at(0)["keypoints"];
  const Json person = read_json(folder / "op/plain_keypoints.json")["people"].at(0);
  // The places are those of COCO-WholeBody. OpenPose's face has two more points, the pupils.
  for (const auto& [key, first, known, size] : {std::tuple("face_keypoints_2d", 23, 68, 70),
                                                {"hand_left_keypoints_2d", 91, 21, 21},
                                                {"hand_right_keypoints_2d", 112, 21, 21}}) {
    ASSERT_EQ(person[key].size(), 3 * size) << key;
    for (int i = 0; i < 3 * known; ++i)
      EXPECT_NEAR(person[key][i], joints[first + i / 3][i % 3], 1e-3) << key << " " << i;
  }
}

TEST_F(Command, TheTestsShellRefusesWhatAMacLacks) {
#ifdef __APPLE__
  GTEST_SKIP() << "this is a Mac";
#endif
  for (const char* command : {"timeout 1 true | cat", "sed -i s/a/b/ x", "ffmpeg -c:v libwebp_anim"})
    EXPECT_NONFATAL_FAILURE(shell(folder, command), "a Mac lacks that");
  EXPECT_EQ(sh("echo a | wc -l"), "       1\n");
}

TEST_F(Command, StreamsOverOsc) {
  const auto [socket, port] = bind_loopback(SOCK_DGRAM);
  sh(fmt::format("posescope run demo --frames 1 -o osc://127.0.0.1:{}", port));
  for (const std::string& start : {std::string("/posescope/frame\0\0\0\0,iiiiif", 27),
                                   std::string("/posescope/person\0\0\0,iif", 24) + std::string(99, 'f') + '\0'}) {
    std::string packet(2048, '\0');
    ASSERT_GT(recv(socket, packet.data(), packet.size(), MSG_DONTWAIT), 0);
    EXPECT_EQ(packet.substr(0, start.size()), start);
  }
  close(socket);
}

TEST_F(Command, BenchAndValidatePrintTheirJson) {
  const Json lanes = Json::parse(
      sh("posescope bench --frames 3 -b cpu,ane-sim --threads 1 --json --layers --fps 200 --samples s.csv"))["lanes"];
  for (const char* key :
       {"/0/load_ms", "/0/threads", "/0/network_ms/p50", "/1/network_ms/p99", "/1/frame_ms/p95", "/0/layers/0/gflops"})
    EXPECT_GT(lanes.at(Json::json_pointer(key)), 0) << key;
  EXPECT_THAT(lanes[1]["caveat"], HasSubstr("simulated"));
  EXPECT_EQ(split(contents(folder / "s.csv"), '\n').size(), 8);
  EXPECT_THAT(sh("posescope bench --frames 1 -b ane-sim"), HasSubstr("not the Neural Engine's speed"));

  const Json report = Json::parse(sh("posescope validate --frames 2 -b cpu,ane-sim --json"));
  EXPECT_EQ(report["verdict"], "warn");
  EXPECT_GT(report["keypoint_px"], 0);
  EXPECT_GT(report["layers"].size(), 50);
  EXPECT_THAT(sh("posescope validate --frames 1 -b cpu,ane-sim --warn 1e-3", 1), HasSubstr("verdict:   fail"));
}

TEST_F(Command, DumpsFeedInferAndDiff) {
  const std::string run = "posescope run demo --frames 2 --dump ";
  sh(run + "'in%s_%02d.dat' --tensor input_1 && " + run +
     "heat_%04d.npy && posescope infer blazepose --input 'in%s_%02d.dat' --output out --format safetensors");
  EXPECT_THAT(sh("posescope diff heat_%04d.npy out/Identity_3_%04d.safetensors --maxerr 1e-4"),
              HasSubstr("files: 2 match, 0 mismatch"));
  sh("posescope infer blazepose -i '@repeat~3~in%s_00.dat' -o r --format raw && posescope diff r/Identity_3_0002.raw "
     "heat_0000.npy --type f32 --shape 1,64,64,39 --maxerr 1e-4");
  sh("posescope infer blazepose -i @fill~f16~0.5 -o f");
  EXPECT_THAT(sh("posescope inspect f/Identity_2.npy"), HasSubstr("[1, 256, 256, 1]"));
  refuses("posescope infer blazepose -i heat_0000.npy -o x",
          "input 'input_1' expects shape [1, 256, 256, 3], but got [1, 64, 64, 39]");
  refuses("posescope diff heat_0000.npy f/Identity.npy", "the shapes differ");
  refuses("head -c 999 heat_0000.npy > cut.npy; posescope diff cut.npy heat_0000.npy",
          "cut.npy: the file is truncated");
  refuses("cp heat_0000.npy heat_0003.npy; posescope diff heat_%04d.npy heat_%04d.npy", "heat_0002.npy is missing");
}

TEST_F(Command, DiffKeepsToItsLimits) {
  write_tensor(folder / "a%n.npy", {"", Tensor::of({2, 2}, std::array{1.0F, 2.0F, 3.0F, 4.0F}).as(DType::i16)});
  write_tensor(folder / "b.dat", {"", Tensor::of({2, 2}, std::array{1.0F, 2.0F, 3.0F, 6.0F}).as(DType::f16)});
  write_tensor(folder / "nan.npy", {"", Tensor::of({1}, std::array{NAN})});
  EXPECT_THAT(sh("posescope diff a%n.npy b.dat", 1),
              testing::AllOf(HasSubstr("2 at [1, 1]"), HasSubstr("3 match, 1 mismatch")));
  for (const auto& [limits, status] : {std::pair{"--maxerr 2", 0},
                                       {"--maxerr 1.9", 1},
                                       {"--avgerr 1", 0},
                                       {"--avgerr 0.9 --maxerr 2", 1},
                                       {"--region :,0", 0},
                                       {"--region 1:,1:2", 1}})
    sh(std::string("posescope diff a%n.npy b.dat ") + limits, status);
  sh("posescope diff nan.npy nan.npy --avgerr 1e30", 1);
}

TEST_F(Command, MistakesNameTheirCause) {
  refuses("posescope run demo -o - -b gpu", "the backends are cpu,");
  refuses("posescope run demo -o - -m blaze", "the models are blazepose");
  refuses("POSESCOPE_DATA=. posescope run \"$DEMO\" -o -", "the built-in model is missing");
  refuses("HF_HUB_OFFLINE=1 posescope models pull owner/none", "HF_HUB_OFFLINE");
  refuses("posescope run", "source is required");
  refuses("QT_QPA_PLATFORM=offscreen posescope modles --frames 1", "modles: No such file or command");
  refuses("posescope gone.mp4 --frames 1 --screenshot s.png", "gone.mp4: No such file");
  EXPECT_TRUE(fs::exists(folder / "s.png"));
  if (!std::ranges::find(all_backends(), "ane", &Backend::name)->unavailable_reason().empty())
    refuses("posescope run demo -o - -b ane", "ane is unavailable: ");
}

TEST_F(Command, EveryHelpHasAnExample) {
  for (const std::string command : {"", "run", "summary", "bench", "validate", "infer", "diff", "inspect", "export",
                                    "models", "models pull", "backends"}) {
    EXPECT_THAT(sh("posescope " + command + " --help"), HasSubstr("Example: posescope " + command));
  }
}

TEST_F(Command, SavesAScreenshotWithNoDisplay) {
  EXPECT_EQ(sh("mkdir d && posescope --directory d demo --frames 2 --size 1280x720 --screenshot s.png && "
               "identify -format %wx%h d/s.png"),
            "1280x720");
}

TEST_F(Command, PicturesShareTheirDeepLabCutColumns) {
  make_picture();
  const auto rows = split(
      sh("mkdir d; for n in 1 2 3; do cp plain.png d/$n.png; done; posescope run d -o - --format deeplabcut"), '\n');
  EXPECT_EQ(split(rows.at(0), ',').size(), 1 + 3 * 33);
  EXPECT_EQ(rows.at(6).substr(1), rows.at(4).substr(1));
}

}  // namespace
}  // namespace posescope::test
