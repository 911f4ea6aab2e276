#pragma once

#include "base/callbacks.h"
#include "models/model.h"

// A model proves itself on the known picture. That is done on the CPU, so it is the same for every backend and source.
namespace posescope {

// A fit runs from 0 to 1. It is a score, less for being in the wrong place.
constexpr float least_fit = 0.3F;  // With less on the plain picture, the person was missed.

/// Joints without names must each lie near some known joint, and between them reach all of the body's.
float unnamed_fit(const Pose& person, const Pose& known);

using MakeModel = std::function<std::shared_ptr<Model>(const std::vector<InputSetting>&)>;

/// Returns the model with its `proof`, and with the settings that suit it. Only those that are assumed or "auto"
/// change.
std::shared_ptr<Model> proven_model(const MakeModel& make, const std::vector<InputSetting>& settings,
                                    const Progress& progress);

}  // namespace posescope
