#pragma once

#include "models/decoders/box_model.h"
#include "models/detector.h"

namespace posescope {

/// Finds people for `model` with `finder`, which gives a box around each whole person.
std::shared_ptr<Detector> box_detector(std::shared_ptr<const BoxModel> finder, std::shared_ptr<const PoseModel> model);

}  // namespace posescope
