#pragma once

#include "models/detector.h"

// What the user is told about a choice of model and detector.
namespace posescope {

/// A better choice, one click away.
struct Advice {
  std::string label, reason;
  ModelSpec model, detector;
};

/// For a model that is known by `name`, with the `detector` that runs, or "" if none does.
std::optional<Advice> advice_for(const ModelSpec& spec, const PoseModel& model, const ModelSpec& detector);

/// The settings that neither the file nor the user gave, as the user would write them. "" if there are none.
std::string assumptions(const std::vector<InputSetting>& settings);

/// Joints, published accuracy and size, as far as they are known.
std::string stats_of(const ListedModel& model);

}  // namespace posescope
