#pragma once

#include "models/detector.h"

namespace posescope {

/// Finds people for `model` with `finder`, which gives a box around each whole person.
std::shared_ptr<Detector> box_detector(std::shared_ptr<const PoseModel> finder, std::shared_ptr<const PoseModel> model);

}  // namespace posescope
