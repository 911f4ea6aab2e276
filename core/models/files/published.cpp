#include "models/files/published.h"

#include <algorithm>

#include "hub/hub.h"

namespace posescope {
namespace {

const std::string repository = "Tau-J/RTMPose";

/// The names and accuracies are those of rtmlib's list. The sizes are of the weights as float32.
const std::vector<Published>& all_published() {
  static const std::vector<Published> all = [] {
    std::vector<Published> models;
    // A detector should cost no more than a few passes of the model.
    const auto pose = [&](const std::string& size, bool feet, const char* rest, int megabytes, double ap) {
      const bool large = size == "l" || size == "x";
      models.push_back({"rtmpose-" + size + (feet ? "-feet" : ""), "RTMPose-" + size + (feet ? " with feet" : ""),
                        feet ? "RTMPose with feet" : "RTMPose",
                        fmt::format("rtmposev1/onnx_sdk/rtmpose-{}_simcc-body7_pt-body7{}_{}.zip", size,
                                    feet ? "-halpe26" : "", rest),
                        feet ? 26 : 17, megabytes, fmt::format("{:.1f} AP on {}", ap, feet ? "Body8" : "COCO"),
                        large ? "yolox-s" : "yolox-tiny", size == "x" ? "288x384" : "192x256"});
    };
    pose("t", false, "420e-256x192-026a1439_20230504", 13, 65.9);
    pose("s", false, "420e-256x192-acd4a1ef_20230504", 22, 69.7);
    pose("m", false, "420e-256x192-e48f03d0_20230504", 54, 74.9);
    pose("l", false, "420e-256x192-4dba18fc_20230504", 111, 76.7);
    pose("x", false, "700e-384x288-71d7b7e9_20230629", 198, 78.8);
    pose("t", true, "700e-256x192-6020f8a6_20230605", 14, 68.0);
    pose("s", true, "700e-256x192-7f134165_20230605", 23, 72.0);
    pose("m", true, "700e-256x192-4d3e73dd_20230605", 56, 76.7);
    pose("l", true, "700e-256x192-2abb7558_20230605", 112, 78.4);
    pose("x", true, "700e-384x288-7fb6e239_20230606", 200, 80.0);
    models.push_back({"rtmw-l", "RTMW-l whole body", "RTMW",
                      "rtmw/onnx_sdk/rtmw-dw-x-l_simcc-cocktail14_270e-256x192_20231122.zip", 133, 229,
                      "66.0 AP on COCO-WholeBody", "yolox-s", "192x256"});

    const auto detector = [&](const std::string& size, const char* hash, int megabytes, double ap) {
      models.push_back({"yolox-" + size, "YOLOX-" + size, "YOLOX",
                        fmt::format("rtmposev1/onnx_sdk/yolox_{}_8xb8-300e_humanart-{}.zip", size, hash), 0, megabytes,
                        fmt::format("{:.1f} AP for people", ap), "",
                        size == "nano" || size == "tiny" ? "416x416" : "640x640"});
    };
    detector("nano", "40f6f0d0", 4, 38.9);
    detector("tiny", "6f3252f9", 20, 47.7);
    detector("s", "3ef259a7", 36, 54.6);
    detector("m", "c2c7a14a", 101, 59.1);
    detector("l", "ce1d7a62", 217, 60.2);
    detector("x", "a39d44ed", 396, 61.3);
    return models;
  }();
  return all;
}

/// rtmlib keeps only the network, under the zip's name.
std::optional<fs::path> find_here(const Published& model, const HubCache& cache) {
  if (auto zip = cache.find_file(repository, model.file)) return zip;
  const fs::path network = path_variable("TORCH_HOME", cache_home() / "rtmlib") / "hub" / "checkpoints" /
                           fs::path(model.file).filename().replace_extension(".onnx");
  std::error_code ignored;
  return fs::exists(network, ignored) ? std::optional(network) : std::nullopt;
}

}  // namespace

const Published* find_published(const std::string& name) {
  const auto found = std::ranges::find(all_published(), name, &Published::name);
  return found != all_published().end() ? &*found : nullptr;
}

fs::path fetch_published(const Published& model, const Progress& progress) {
  const Hub hub;
  if (const auto here = find_here(model, hub.cache)) return *here;
  const auto wanted = [&](const GetFile& get) { return get(model.file).has_value(); };
  const Progress titled = [&](const std::string& activity, double fraction) {
    progress(activity.starts_with("Downloading") ? "Downloading " + model.title : activity, fraction);
  };
  return with_hint(
      fmt::format("To use a file instead, get {} from {} and pass it as {}", model.file, repository,
                  model.joints > 0 ? "--model" : "--detector"),
      [&] { return with_context(model.name, [&] { return hub.fetch(repository, wanted, titled) / model.file; }); });
}

std::vector<ListedModel> list_published(bool detectors) {
  const Hub hub;
  std::vector<ListedModel> models;
  for (const Published& model : all_published()) {
    if ((model.joints == 0) != detectors) continue;
    const std::optional<fs::path> path = find_here(model, hub.cache);
    models.push_back({model.name, model.family, model.joints, model.megabytes, model.accuracy, path.has_value(),
                      path ? "in " + path->parent_path().string() : hub.absence()});
  }
  return models;
}

}  // namespace posescope
