#pragma once

#include "models/detector.h"

// This file says what the user is told about a choice of model and detector.
namespace posescope {

/// `Advice` is a better choice, one click away.
struct Advice {
  std::string label, reason;
  ModelSpec detector;  // If this is empty, the advice is to take `better_model`.
};

/// `Offer` is a published model in place of the built-in one.
struct Offer {
  ModelSpec model;
  std::string reason;  // This gives its accuracy and the size of the download.
  bool runs_live;
};

/// Returns the most accurate model that keeps up with a camera on a processor of this speed, or else the lightest.
Offer better_model(double flops_a_second);

/// Returns a better choice than this model with the `detector` that runs, if there is one. `detector` is empty if none
/// runs.
std::optional<Advice> advice_for(const ModelSpec& spec, const PoseModel& model, const ModelSpec& detector);

/// Returns the settings that neither the file nor the user gave, as the user would write them, or "" if there are none.
std::string assumptions(const std::vector<InputSetting>& settings);

/// Returns those of the settings that the known picture has shown, in the same way.
std::string findings(const std::vector<InputSetting>& settings);

/// Returns a model's joints, published accuracy and size, as far as they are known.
std::string stats_of(const ListedModel& model);

}  // namespace posescope
