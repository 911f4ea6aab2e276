#include <set>

#include "base/error.h"
#include "base/text.h"
#include "commands.h"
#include "console.h"
#include "models/advice.h"
#include "models/default_model.h"
#include "state/settings.h"

namespace posescope::app {

std::vector<LaneSpec> FrameOptions::lanes() const {
  std::vector<ModelSpec> chosen_models;
  for (const std::string& list : models) {
    // A file's name may have a comma in it.
    for (const std::string& model : fs::exists(list) ? std::vector{list} : split(list, ','))
      chosen_models.emplace_back(model);
  }
  if (chosen_models.empty()) chosen_models = {default_model()};
  std::vector<std::string> chosen_backends = backends;
  if (chosen_backends.empty()) chosen_backends = {"cpu"};
  const ModelSpec chosen_detector(detector);

  std::vector<LaneSpec> specs;
  for (const ModelSpec& model : chosen_models) {
    for (const std::string& backend : chosen_backends) specs.push_back({model, backend, chosen_detector});
  }
  return specs;
}

PoseOptions FrameOptions::pose_options() const {
  PoseOptions options{
      .tracking = {.max_people = max_people}, .smooth = smooth.value_or(true), .parts = Parts::named(parts)};
  for (const std::string& text : boxes) {
    std::vector<float> n;
    for (const std::string& part : split(text, ',')) n.push_back(static_cast<float>(parse_number(part).value_or(NAN)));
    if (n.size() != 4 || !(std::abs(n[0]) + std::abs(n[1]) + n[2] + n[3] < 1e7F) || n[2] <= 0 || n[3] <= 0)
      fail("--box takes X,Y,W,H in pixels, with a positive size, not '{}'", text);
    options.tracking.boxes.emplace_back(n[0], n[1], n[2], n[3]);
  }
  return options;
}

Privacy privacy_as_stored() {
  const Privacy privacy = stored_privacy();
  if (privacy != Privacy::off)
    say(fmt::format("Privacy is on, as you chose in the window: {}. --privacy off overrides that",
                    privacy == Privacy::faces ? "faces are blurred" : "the background is plain"));
  return privacy;
}

void check_period(Period period) {
  if (!(period.start < period.end)) fail("--end must come after --start");
}

void tell_of_assumptions(const std::vector<LaneState>& lanes, const Parts& parts) {
  static std::set<std::string> told;  // A command that loads a lane several times says these things once.
  const auto tell = [&](const std::string& name, const auto& network) {
    if (!told.insert(name).second) return;
    const std::string found = findings(network.input_settings), assumed = assumptions(network.input_settings);
    if (!found.empty()) say(fmt::format("{}: a known picture shows that it needs {}, so that is used", name, found));
    if (!assumed.empty())
      say(fmt::format(
          "The file does not say how it wants its pixels. To change what is assumed, edit this name: {}{}{}", name,
          found, assumed));
    if (network.proof.failed())
      warn(name + ": " + network.proof.finding);
    else if (!network.proof.finding.empty())
      say(name + ": " + network.proof.finding);
  };
  for (const LaneState& state : lanes) {
    Lane& lane = *state.lane;
    tell(lane.model->name, *lane.model);
    if (lane.detector) tell(lane.info().detector, *lane.detector);
    const Parts lacking = parts.without(lane.parts_given(parts));
    if (lacking != Parts() && told.insert(lane.model->name + " lacks").second)
      warn(
          fmt::format("{} gives no {}; {} does", lane.model->name, join(lacking.names(), " or "), built_in_model.name));
    if (lane.pose().program->reduced_share() || lane.info().emulated_bytes > 0)
      say(fmt::format("{} on {}: {}", lane.model->name, lane.backend.name, lane.info().caveat));
  }
  const Lane& first = *lanes[0].lane;
  const auto has_detector = [](const LaneState& state) { return state.lane->detector != nullptr; };
  if (!first.spec.detector.empty() && std::ranges::none_of(lanes, has_detector))
    warn(fmt::format("--detector is not used, since {}", first.model->one_stage
                                                             ? "this model finds people itself"
                                                             : "--box or --labelled-boxes replaces the search"));
}

}  // namespace posescope::app
