// BlazePose's networks are found with the program, or in a .task file.
#include "base/error.h"
#include "base/input_file.h"
#include "base/limits.h"
#include "hub/archive.h"
#include "models/mediapipe/blazepose.h"
#include "tflite/reader.h"

namespace posescope {
namespace {

const std::string landmarks_file = "pose_landmark_full.tflite";

Graph read_from_task(const std::string& path, const std::string& file) {
  const Bytes task = read_file(path, limits::file_bytes);
  return with_context(path, [&] {
    const Archive archive(task);
    return parse_tflite(archive.read(archive.only(file)));
  });
}

Graph read_landmarks(const std::string& name) {
  if (is_task_file(name)) return read_from_task(name, "pose_landmarks_detector.tflite");
  return read_tflite(bundled_network(landmarks_file));
}

bool recognises(const std::string& name) { return name == blazepose || is_task_file(name); }

std::shared_ptr<PoseModel> load(const ModelSpec& spec, const Progress&) {
  const Graph network = read_landmarks(spec.name);
  return with_context(spec.name, [&] { return blazepose_model(network); });
}

std::vector<BareNetwork> networks(const ModelSpec& spec, const Progress&) {
  return {{"landmarks", read_landmarks(spec.name)}, {"detector", read_pose_detector(spec.name)}};
}

std::vector<ListedModel> list() {
  const bool here = fs::exists(data_folder() / landmarks_file);
  // Its makers publish no figure on COCO, so this is the one in docs/performance.md.
  return {{blazepose, "BlazePose", 33, 6, "26 AP on 79 COCO pictures", here,
           here ? "built in" : "missing from " + data_folder().string()}};
}

}  // namespace

fs::path bundled_network(const std::string& file) {
  fs::path path = data_folder() / file;
  if (!fs::exists(path)) fail("the built-in model is missing: there is no {}; ./build.sh fetches it", path.string());
  return path;
}

bool is_task_file(const std::string& name) { return extension_of(name) == ".task" && fs::is_regular_file(name); }

Graph read_pose_detector(const std::string& name) {
  return is_task_file(name) ? read_from_task(name, "pose_detector.tflite")
                            : read_tflite(bundled_network("pose_detection.tflite"));
}

Family blazepose_family() {
  return {.files = "MediaPipe's .task bundle",
          .file_pattern = "*.task",
          .credit = "BlazePose and the hand and face networks are from Google's MediaPipe.",
          .recognises = recognises,
          .load = load,
          .networks = networks,
          .fetch = [](const std::string& name,
                      const Progress&) { return name == blazepose ? std::optional(data_folder()) : std::nullopt; },
          .title =
              [](const std::string& name) {
                return name == blazepose ? std::optional<std::string>("BlazePose") : std::nullopt;
              },
          .detector = [](const std::string& name) { return is_task_file(name) ? name : ""; },
          .list = list};
}

}  // namespace posescope
