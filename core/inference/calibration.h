#pragma once

#include "backends/backend.h"
#include "models/families.h"
#include "models/model.h"

namespace posescope {

/// Does `load_model`, and then measures how high the model's scores go, which only a run can tell. That is done on the
/// CPU and on a known picture, so that it is the same for every backend and source.
std::shared_ptr<const PoseModel> load_calibrated_model(const ModelSpec& spec, const CompileOptions& options,
                                                       const Parts& parts = {});

}  // namespace posescope
