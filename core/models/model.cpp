#include "models/model.h"

#include "base/error.h"
#include "models/blazepose.h"
#include "models/hub.h"
#include "models/tflite.h"
#include "models/vitpose.h"

namespace posescope {
namespace {

/// A .tflite file or a checkpoint's folder.
fs::path locate(const std::string& name, const Progress& progress) {
  if (name == "blazepose") return bundled_network("pose_landmark_full.tflite");
  fs::path path = name;
  if (fs::is_directory(path)) return path;
  const std::string extension = extension_of(path);
  if (!fs::exists(path)) {
    if (is_hub_name(name) && extension != ".tflite" && extension != ".safetensors")
      return Hub().fetch(name, vitpose_files(), progress);
    fail("model '{}' is no file or folder; the models are blazepose and Hugging Face names such as {}", name,
         published_models().front());
  }
  if (extension == ".tflite") return path;
  if (path.filename() == "model.safetensors" || path.filename() == "config.json")
    return fs::absolute(path).parent_path();
  const Bytes file = map_file(path);
  about(name, [&] { fail_as_foreign(file.view, "a .tflite network or a ViTPose folder with model.safetensors"); });
  return path;
}

}  // namespace

std::shared_ptr<const PoseModel> load_model(const std::string& name, const Progress& progress) {
  const fs::path path = locate(name, progress);
  const std::shared_ptr<PoseModel> model = fs::is_directory(path) ? load_vitpose(path) : load_blazepose(path);
  model->name = name;
  return model;
}

std::vector<Network> load_networks(const std::string& name, const Progress& progress) {
  const fs::path path = locate(name, progress);
  if (fs::is_directory(path)) return {{"vitpose", load_vitpose(path)->graph}};
  std::vector<Network> networks{{"landmarks", read_tflite(path)}};
  if (name == "blazepose") networks.push_back({"detector", load_detector()});
  return networks;
}

}  // namespace posescope
