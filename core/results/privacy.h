#pragma once

#include "results/result.h"

namespace posescope {

enum class Privacy {
  off,
  faces,  // all is blurred but the bodies of those who were found
  plain,  // nothing of the picture is left
};

cv::Mat plain_picture(cv::Size size);

/// The frame's picture as it may be shown or saved. Everything that takes a frame's pixels out of the program gets
/// them from here.
cv::Mat private_picture(const Result& result, Privacy privacy);

}  // namespace posescope
