#pragma once

#include <opencv2/core.hpp>

#include "pose/pose.h"

namespace posescope {

/// `KnownPicture` is a picture of a person whose joints are known, on which a model can be tried.
struct KnownPicture {
  /// The plain picture comes first. The others show the same, but are harder to read without the right colours.
  std::vector<cv::Mat> views;
  Pose person;
};

/// Reads the top left of the demo clip's first frame, whose man is whole and in plain view.
KnownPicture read_known_picture();

}  // namespace posescope
