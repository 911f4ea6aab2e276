#include "models/advice.h"

#include "base/error.h"
#include "base/text.h"
#include "models/mediapipe/blazepose.h"
#include "models/onnx/published.h"

namespace posescope {

std::optional<Advice> advice_for(const ModelSpec& spec, const PoseModel& model, const ModelSpec& detector) {
  const Published &pose = *find_published(advised_model), &finder = *find_published(advised_detector);
  if (spec == default_model) {
    return Advice{"More accurate",
                  fmt::format("Switch to {}, which scores {}. With its detector it is a download of {} MB", pose.title,
                              pose.accuracy, pose.megabytes + finder.megabytes),
                  ModelSpec::of(pose.name, {}),
                  {}};
  }
  if (detector.text != blazepose || model.crop_convention == blazepose) return std::nullopt;
  return Advice{
      "Find more people",
      fmt::format("The built-in detector looks for faces, and misses many people. Switch to {}, a download of {} MB",
                  finder.title, finder.megabytes),
      spec, ModelSpec::of(finder.name, {})};
}

std::string assumptions(const std::vector<InputSetting>& settings) {
  std::string text;
  for (const InputSetting& setting : settings) {
    if (setting.assumed) text += fmt::format(":{}={}", setting.key, setting.value);
  }
  return text;
}

std::string stats_of(const ListedModel& model) {
  std::vector<std::string> parts{model.joints > 0 ? fmt::format("{} joints", model.joints) : "", model.accuracy,
                                 model.megabytes > 0 ? fmt::format("{} MB", model.megabytes) : ""};
  std::erase(parts, "");
  return join(parts, " · ");
}

}  // namespace posescope
