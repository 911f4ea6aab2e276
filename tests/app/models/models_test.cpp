#include "base/output_file.h"
#include "command.h"
#include "pretend_hub.h"

namespace posescope::test {
namespace {

using testing::ContainsRegex;
using Models = Command;

TEST_F(Models, APublishedNameBringsItsDetectorAndThenNeedsNoHub) {
  PretendHub hub(tiny_published);
  make_picture();
  EXPECT_THAT(sh("posescope models"),
              ContainsRegex("rtmpose-m +\\| not downloaded[^|]*\\| 17 +\\| 54 MB +\\| 74.9 AP on COCO"));
  const Json lane = poses("plain.png -m rtmpose-m")[0]["lanes"][0];
  EXPECT_EQ(std::pair(lane["model"], lane["detector"]), std::pair(Json("rtmpose-m"), Json("yolox-tiny")));
  EXPECT_THAT(last.err, testing::Not(HasSubstr("assumed")));
  hub.requests = 0;
  EXPECT_EQ(poses("plain.png -m rtmpose-m --detector blazepose")[0]["lanes"][0]["detector"], "blazepose");
  sh("posescope models pull rtmpose-m && posescope export yolox-tiny -o d.mlpackage && posescope inspect rtmpose-m");
  EXPECT_THAT(sh("posescope models"), ContainsRegex("yolox-tiny +\\| in [^|]*\\| detector"));
  EXPECT_EQ(hub.requests, 0);
  refuses("posescope run plain.png -m rtmw-l -o -", "rtmw-l: the hub refused it (HTTP 404");
}

TEST_F(Models, RtmlibsCacheIsReused) {
  PretendHub hub(tiny_published);
  const fs::path cache = hub.caches / "rtmlib/hub/checkpoints";
  fs::create_directories(cache);
  fs::copy_file(network("simcc26"),
                cache / "rtmpose-s_simcc-body7_pt-body7-halpe26_700e-256x192-7f134165_20230605.onnx");
  make_picture();
  const std::vector<Json> lines =
      poses("plain.png -m rtmpose-s-feet --box 9,9,200,400 -o open --format jsonl,openpose");
  EXPECT_EQ(hub.requests, 0);
  const Json small_toe = lines[1]["people"][0]["keypoints"][22],
             exported = read_json(folder / "open/plain_keypoints.json");
  EXPECT_EQ(lines[0]["lanes"][0]["joints"][22], "left_small_toe");
  EXPECT_EQ(exported["people"][0]["pose_keypoints_2d"][60], small_toe[0]);
}

TEST_F(Models, ShardsAndNoPreprocessorConfigComeFromTheHub) {
  // The weights are all in the second shard.
  const PretendHub hub([](const std::string& path) -> std::string {
    if (path == "config.json") return contents(checkpoint("simple") / path);
    if (path == "model.safetensors.index.json")
      return R"({"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}})";
    if (path == "1.safetensors") return contents(tests_folder() / "data/networks/expected.safetensors");
    return path == "2.safetensors" ? contents(checkpoint("simple") / "model.safetensors") : "";
  });
  sh(
      fmt::format("posescope infer a/b -i @fill~f32~1 -o sharded && posescope infer '{}' -i @fill~f32~1 -o whole && "
                  "posescope diff sharded/heatmaps.npy whole/heatmaps.npy",
                  checkpoint("simple").string()));
  EXPECT_THAT(sh("posescope models"), ContainsRegex("a/b +\\| in "));
}

TEST_F(Models, AMissingFileNeverReachesTheHub) {
  PretendHub hub(tiny_published);
  for (const char* name : {"models/x.onnx", "models/x.task", "models/x.ONNX:std=1"}) {
    refuses(fmt::format("posescope run demo -o - -m {}", name), "is no file or folder");
    refuses(fmt::format("posescope run demo -o - --detector {}", name), "is no file or folder");
  }
  EXPECT_EQ(hub.requests, 0);
}

TEST_F(Models, EveryCommandTakesEveryKind) {
  make_picture();
  for (const char* kind : {"heatmaps", "simcc133", "yolo-pose", "yolox", "deployed"}) {
    const std::string model = "'" + network(kind) + ":size=32x64'";
    EXPECT_THAT(sh("posescope inspect " + model), HasSubstr("output"));
    sh(fmt::format("posescope infer {0} -i @fill~f32~1 -o out && posescope export {0} -o m.mlpackage", model));
    EXPECT_EQ(Json::parse(sh("posescope validate plain.png -b reference,cpu --json -m " + model))["verdict"], "pass");
    EXPECT_THAT(sh("posescope bench plain.png --frames 1 --layers --box 1,1,99,99 -m " + model), HasSubstr("conv"));
  }
}

TEST_F(Models, WhatIsAssumedIsSaidAndWhatIsMisplacedIsRefused) {
  make_picture();
  const std::string pose = "'" + network("simcc17") + "'", detector = "'" + network("yolox") + "'";
  poses(fmt::format("plain.png -m {} --detector {}", pose, detector));
  EXPECT_THAT(last.err, testing::AllOf(HasSubstr("simcc17.onnx:order=rgb:mean=123.675/"),
                                       HasSubstr("yolox.onnx:order=bgr:mean=0:std=1")));
  poses("plain.png --box 1,1,99,99 --detector " + detector);
  EXPECT_THAT(last.err, HasSubstr("--detector is not used, since --box"));
  refuses("posescope run plain.png -o - -m " + detector, "choose it as the detector");
  refuses("posescope run plain.png -o - --detector " + pose, "choose it as the model");
  refuses("echo 'version https://git-lfs.github.com/spec/v1' > p.onnx && posescope inspect p.onnx", "Git LFS pointer");
  refuses("cp p.onnx p.jsonl && posescope summary p.jsonl", "Git LFS pointer");
  write_file(folder / "cut.zip", deployed_zip(network("simcc17")).substr(0, 2000));
  refuses("posescope inspect cut.zip", "truncated or damaged");
}

TEST_F(Models, ATaskFileGivesWhatItsNetworksGive) {
  make_picture();
  // Published ones begin with two bytes of padding.
  sh(
      fmt::format("cp '{0}/pose_detection.tflite' pose_detector.tflite && cp '{0}/pose_landmark_full.tflite' "
                  "pose_landmarks_detector.tflite && python3 -m zipfile -c t.zip *.tflite && printf '\\0\\0' | cat - "
                  "t.zip > full.task && "
                  "python3 -m zipfile -c hand.task plain.png",
                  data_folder().string()));
  const std::vector<Json> own = poses("plain.png"), task = poses("plain.png -m full.task");
  ASSERT_EQ(own[1]["people"].size(), 1);
  EXPECT_EQ(task[1]["people"], own[1]["people"]);
  EXPECT_EQ(task[0]["lanes"][0]["detector"], "full.task");
  refuses("posescope run plain.png -o - -m hand.task", "holds no pose_landmarks_detector.tflite");
}

}  // namespace
}  // namespace posescope::test
