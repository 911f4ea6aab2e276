#pragma once

#include <opencv2/imgproc.hpp>

namespace posescope::test {

inline const cv::Size frame_size(640, 360);

/// Returns a background of soft blobs that is three frames wide.
inline cv::Mat room(int seed) {
  cv::Mat blobs(9, 48, CV_8UC3), wide;
  cv::RNG(seed).fill(blobs, cv::RNG::UNIFORM, 20, 170);
  cv::resize(blobs, wide, {1920, 360}, 0, 0, cv::INTER_CUBIC);
  return wide;
}

}  // namespace posescope::test
