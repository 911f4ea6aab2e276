#pragma once

#include "results/result.h"

namespace posescope {

enum class Privacy {
  off,
  faces,  // All is blurred but the bodies of those who were found.
  plain,  // Nothing of the picture is left.
};

cv::Mat plain_picture(cv::Size size);

/// Returns the frame's picture as it may be shown or saved. Everything that takes a frame's pixels out of the program
/// gets them from here.
cv::Mat private_picture(const Result& result, Privacy privacy);

}  // namespace posescope
