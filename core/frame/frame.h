#pragma once

#include <opencv2/core.hpp>
#include <string>

namespace posescope {

struct Frame {
  cv::Mat image;  // BGR, upright, with square pixels. Never written to once it is in a frame
  int64_t index = 0;
  double time = 0;
  std::string file;        // for a picture
  double captured = 0;     // on the engine's clock
  bool still = false;      // it has nothing to do with the frames around it
  cv::Size stated_size{};  // where saved results stand in for the image

  cv::Size size() const { return image.empty() ? stated_size : image.size(); }
};

/// Times that differ by less are those of one frame. Files round them.
constexpr double same_time = 5e-5;

}  // namespace posescope
