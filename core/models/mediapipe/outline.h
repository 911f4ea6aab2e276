#pragma once

#include <opencv2/core/mat.hpp>

#include "pose/geometry.h"
#include "pose/parts.h"

namespace posescope {

/// Traces the region where a crop's logits are positive, to a fraction of a cell, in the frame's pixels. Specks are
/// left out.
Outline outline_of(const cv::Mat1f& logits, const Crop& crop);

}  // namespace posescope
