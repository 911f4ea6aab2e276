#pragma once

#include "models/detector.h"

// This file says what the user is told about a choice of model and detector.
namespace posescope {

/// `Advice` is a better choice, one click away.
struct Advice {
  std::string label, reason;
  ModelSpec model, detector;
};

/// Returns a better choice than this model with the `detector` that runs, if there is one. `detector` is empty if none
/// runs.
std::optional<Advice> advice_for(const ModelSpec& spec, const PoseModel& model, const ModelSpec& detector);

/// Returns the settings that neither the file nor the user gave, as the user would write them, or "" if there are none.
std::string assumptions(const std::vector<InputSetting>& settings);

/// Returns a model's joints, published accuracy and size, as far as they are known.
std::string stats_of(const ListedModel& model);

}  // namespace posescope
