#include "base/output_file.h"
#include "command.h"
#include "pretend_hub.h"

namespace posescope::test {
namespace {

using testing::AllOf;

class Brought : public Command {
 protected:
  Brought() { fs::copy(known_network(""), folder.path); }

  /// Runs a command with settings that last from one to the next.
  static std::string as_user(const std::string& command) {
    return "export XDG_CONFIG_HOME=\"$PWD/config\"; " + command;
  }

  std::string usual_model() {
    return lines_of(sh(as_user("posescope run demo --frames 1 -o -")))[0]["lanes"][0]["model"];
  }
};

TEST_F(Brought, ARunSaysWhatTheKnownPictureShowed) {
  const Json lane = poses("demo --frames 1 -m bgr.onnx")[0]["lanes"][0];
  EXPECT_THAT(last.err, AllOf(HasSubstr("Running bgr.onnx on cpu"), HasSubstr("needs :order=bgr:mean=0:std=255")));
  EXPECT_EQ(lane["settings"], ":order=bgr:mean=0:std=255");
  EXPECT_FALSE(lane.contains("warning"));
  poses("demo --frames 1");
  EXPECT_THAT(last.err, HasSubstr("Running blazepose on cpu\n"));
}

TEST_F(Brought, AMissIsSaidByEveryRunAndStaysWithTheResults) {
  for (const char* command : {"run demo --frames 1 -m scattered.onnx -o r.jsonl", "run r.jsonl -o r.csv",
                              "run demo --frames 1 --detector coarse.onnx -o -", "bench demo --frames 1 -m coarse.onnx",
                              "validate demo --frames 1 -m coarse.onnx -b reference,cpu"}) {
    sh(std::string("posescope ") + command);
    EXPECT_THAT(last.err, HasSubstr("misses the person in a known picture")) << command;
  }
}

TEST_F(Brought, AnExportIsReadAsItsOriginalIs) {
  for (const char* name :
       {"movenet.tflite", "yolo.tflite", "end-to-end.onnx", "pixels.onnx", "coarse.onnx:precision=float"}) {
    EXPECT_THAT(sh(fmt::format("posescope export {0} -o m.mlpackage && posescope export {0} -o copy.onnx && "
                               "posescope inspect copy.onnx",
                               name)),
                HasSubstr("it finds the person"))
        << name;
  }
}

TEST_F(Brought, InspectDescribesAFileThatCannotRun) {
  EXPECT_THAT(sh("posescope inspect yolo.tflite"),
              AllOf(HasSubstr("uint8 [1, 64, 64, 3], scale 0.00392157"), HasSubstr("kpt_shape = [17,3]"),
                    HasSubstr("1 SQUARED_DIFFERENCE"), HasSubstr("Ultralytics, with 17 joints")));
  std::string bytes = contents(folder / "heatmaps.onnx");
  for (const auto& [type, other] : {std::pair{"\x22\3Pow", "\x22\3Tan"}, {"\x22\3Sub", "\x22\3Xor"}})
    bytes.replace(bytes.find(type), 5, other);
  write_file(folder / "odd.onnx", bytes);
  EXPECT_THAT(sh("posescope inspect odd.onnx"), AllOf(HasSubstr("ONNX, opset 8"), HasSubstr("float32 [1, 3, 64, 64]"),
                                                      HasSubstr("Tan at node"), HasSubstr("Xor at node")));
}

TEST_F(Brought, OtherFormatsAreToldHowToGetAFileThatWorks) {
  sh("touch pose.pt && mkdir pose.mlpackage");
  for (const std::string command : {"inspect ", "run demo -o - -m ", "run demo -o - --detector ", "models use "}) {
    refuses("posescope " + command + "pose.pt", "yolo export model=FILE format=onnx");
    refuses("posescope " + command + "pose.mlpackage/", "a Core ML model");
  }
}

TEST_F(Brought, UseDownloadsProvesAndRemembers) {
  PretendHub hub(known_published);
  EXPECT_EQ(sh(as_user("posescope models use rtmpose-s")), "The default is now rtmpose-s\n");
  hub.requests = 0;
  EXPECT_EQ(usual_model(), "rtmpose-s");
  EXPECT_EQ(hub.requests, 0) << "the detector came too";
  sh(as_user("posescope models use movenet.tflite:precision=float && cd / && posescope run demo --frames 1 -o -"));
  EXPECT_THAT(usual_model(), testing::EndsWith("/movenet.tflite:precision=float"));
  refuses(as_user("rm movenet.tflite && posescope run demo -o -"), "models use blazepose goes back");
  sh(as_user("posescope models use blazepose"));
  EXPECT_EQ(usual_model(), "blazepose");

  write_file(folder / "config/posescope/default-model", "\xEF\xBB\xBFrtmpose-s \r\n");
  EXPECT_EQ(usual_model(), "rtmpose-s");
}

TEST_F(Brought, AFailedUseChangesNothing) {
  const PretendHub hub([](const std::string& path) {
    return path.find("rtmpose-m") != std::string::npos ? known_published(path) : tiny_published(path);
  });
  sh(as_user("posescope models use yolo.tflite"));
  for (const auto& [name, cause] : std::map<std::string, std::string>{{"rtmw-l", "HTTP 404"},
                                                                      {"rtmpose-t", "misses the person"},
                                                                      {"rtmpose-m", "its detector yolox-tiny"},
                                                                      {checkpoint("simple"), "misses the person"},
                                                                      {"yolox.onnx", "choose it as the detector"},
                                                                      {"heatmaps.onnx:skeleton=ap10k", "not tried"}}) {
    sh(as_user("posescope models use '" + name + "'"), 2);
    EXPECT_THAT(last.err, AllOf(HasSubstr(cause), HasSubstr("The default is still")));
  }
  EXPECT_THAT(usual_model(), testing::EndsWith("/yolo.tflite"));
}

}  // namespace
}  // namespace posescope::test
