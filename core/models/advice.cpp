#include "models/advice.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "models/files/published.h"
#include "models/mediapipe/blazepose.h"

namespace posescope {

namespace {

std::string settings_text(const std::vector<InputSetting>& settings, bool found) {
  std::string text;
  for (const InputSetting& setting : settings) {
    if (found ? setting.found : setting.assumed && !setting.found)
      text += fmt::format(":{}={}", setting.key, setting.value);
  }
  return text;
}

}  // namespace

std::optional<Advice> advice_for(const ModelSpec& spec, const PoseModel& model, const ModelSpec& detector) {
  if (spec == built_in_model) return Advice{"More accurate", "See which better model suits this machine", {}};
  if (detector.text != blazepose || model.crop_convention == blazepose) return std::nullopt;
  const Published& finder = *find_published(advised_detector);
  return Advice{
      "Find more people",
      fmt::format("The built-in detector looks for faces, and misses many people. Switch to {}, a download of {} MB",
                  finder.title, finder.megabytes),
      ModelSpec::of(finder.name, {})};
}

Offer better_model(double flops_a_second) {
  // One person takes 30 passes a second, and the detector is paced to take about this much beside them.
  constexpr double passes = 30, searching = 20e9;
  const auto keeps_up = [&](const AdvisedModel& model) { return passes * model.flops + searching <= flops_a_second; };
  const auto best = std::ranges::find_if(advised_models, keeps_up);
  const bool live = best != advised_models.end();
  const Published &pose = *find_published((live ? *best : advised_models.back()).name),
                  &finder = *find_published(pose.detector);
  return {ModelSpec::of(pose.name, {}),
          fmt::format("{} is more accurate ({}), {}. With its detector it is a download of {} MB.", pose.title,
                      pose.accuracy, live ? "and should run live here" : "but may skip frames here",
                      pose.megabytes + finder.megabytes),
          live};
}

std::string assumptions(const std::vector<InputSetting>& settings) { return settings_text(settings, false); }

std::string findings(const std::vector<InputSetting>& settings) { return settings_text(settings, true); }

std::string stats_of(const ListedModel& model) {
  std::vector<std::string> parts{model.joints > 0 ? fmt::format("{} joints", model.joints) : "", model.accuracy,
                                 model.megabytes > 0 ? fmt::format("{} MB", model.megabytes) : ""};
  std::erase(parts, "");
  return join(parts, " · ");
}

}  // namespace posescope
