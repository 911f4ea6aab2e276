#pragma once

#include "results/result.h"

namespace posescope {

enum class Privacy {
  off,
  faces,  // of those who were found are blurred
  plain,  // nothing of the picture is left
};

/// A frame in which nobody has looked for people. A face may be anywhere, so all of it counts as one.
Result unsearched(const Frame& frame);

cv::Mat plain_picture(cv::Size size);

/// The frame's picture as it may be shown or saved. Everything that takes a frame's pixels out of the program gets
/// them from here.
cv::Mat private_picture(const Result& result, Privacy privacy);

}  // namespace posescope
