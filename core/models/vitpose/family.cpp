// ViTPose checkpoints are found in a folder, or on the hub.
#include <algorithm>

#include "base/error.h"
#include "base/input_file.h"
#include "base/limits.h"
#include "hub/hub.h"
#include "models/decoders/top_down_model.h"
#include "models/files/settings.h"
#include "models/vitpose/vitpose.h"

namespace posescope {
namespace {

/// Returns the folder, if the path names one of a checkpoint's files.
fs::path without_file(const fs::path& path) {
  const bool inside = path.filename() == "model.safetensors" || path.filename() == "model.safetensors.index.json" ||
                      path.filename() == "config.json";
  return inside ? fs::absolute(path).parent_path() : path;
}

bool recognises(const std::string& name) {
  if (fs::exists(name)) return fs::is_directory(without_file(name));
  constexpr std::array of_files{".onnx", ".task", ".zip", ".tflite", ".safetensors", ".json", ".pt", ".pth", ".bin"};
  return is_hub_name(name) && std::ranges::count(of_files, extension_of(name)) == 0;
}

fs::path fetch(const std::string& name, const Progress& progress) {
  return with_hint("To use a folder instead, put config.json and model.safetensors in one and pass --model FOLDER",
                   [&] { return with_context(name, [&] { return Hub().fetch(name, vitpose_files, progress); }); });
}

fs::path folder_of(const std::string& name, const Progress& progress) {
  return fs::exists(name) ? without_file(name) : fetch(name, progress);
}

std::shared_ptr<PoseModel> load(const ModelSpec& spec, const Progress& progress) {
  return load_vitpose(folder_of(spec.name, progress));
}

std::vector<BareNetwork> networks(const ModelSpec& spec, const Progress& progress) {
  const fs::path folder = folder_of(spec.name, progress);
  ModelSettings settings = settings_of(vitpose_sampling(folder));
  settings["padding"] = fmt::format("{}", usual_padding);
  return {{.name = "vitpose", .graph = load_vitpose(folder)->graph, .metadata = as_metadata(settings)}};
}

std::optional<std::string> title(const std::string& name) {
  const fs::path folder = without_file(name);
  const std::string last = last_name(folder);
  if (last.starts_with("vitpose-")) return "ViTPose " + last.substr(8);
  return folder != name ? std::optional(last) : std::nullopt;
}

/// Lists the published checkpoints with their authors' accuracies, and any other ViTPose in the cache.
std::vector<ListedModel> list() {
  std::vector<ListedModel> models;
  for (const auto& [size, megabytes, ap] : {std::tuple{"base-simple", 343, 75.5},
                                            {"base", 360, 75.8},
                                            {"plus-small", 132, 75.8},
                                            {"plus-base", 502, 77.0},
                                            {"plus-large", 1738, 78.6},
                                            {"plus-huge", 3598, 79.4}})
    models.push_back({std::string("usyd-community/vitpose-") + size, "ViTPose", 17, megabytes,
                      fmt::format("{:.1f} AP on COCO", ap)});
  const Hub hub;
  for (const std::string& name : hub.cache.names()) {
    try {
      const auto folder = hub.cache.find(name, vitpose_files);
      if (!folder) continue;
      const Skeleton skeleton =
          parse_vitpose_config(read_file(*folder / "config.json", limits::header_bytes).view).skeleton;
      auto model = std::ranges::find(models, name, &ListedModel::name);
      if (model == models.end())
        model = models.insert(model, {name, "ViTPose", static_cast<int>(skeleton.joints.size())});
      model->here = true;
      model->state = "in " + folder->string();
    } catch (const Error&) {  // The cache is shared with models of every kind.
    }
  }
  for (ListedModel& model : models) {
    if (!model.here) model.state = hub.absence();
  }
  return models;
}

}  // namespace

Family vitpose_family() {
  return {.files = "a ViTPose folder with model.safetensors",
          .file_pattern = "model.safetensors",
          .recognises = recognises,
          .load = load,
          .networks = networks,
          .fetch =
              [](const std::string& name, const Progress& progress) {
                return is_hub_name(name) ? std::optional(fetch(name, progress)) : std::nullopt;
              },
          .title = title,
          .list = list};
}

}  // namespace posescope
