#pragma once

#include <opencv2/core/mat.hpp>

namespace posescope {

/// Measures the brightness of each cell of a grid from a few of its pixels, so that a large frame costs no more. Cells
/// and samples are both counted along a side.
cv::Mat1f brightness_of(const cv::Mat& image, int cells, int samples);

}  // namespace posescope
