#pragma once

#include "models/detector.h"

namespace posescope {

Family file_family();
DetectorKind file_detector();

}  // namespace posescope
