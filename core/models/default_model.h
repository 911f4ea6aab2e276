#pragma once

#include "base/callbacks.h"
#include "models/model_spec.h"

namespace posescope {

/// Returns the model that runs when none is named: the one that this user has chosen, or else the built-in one.
ModelSpec default_model();

/// Downloads the model and its detector, proves both on the known picture, and only then makes the model the default.
void use_model(const ModelSpec& spec, const Progress& progress);

}  // namespace posescope
