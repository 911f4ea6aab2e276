#pragma once

#include "pose/geometry.h"

namespace posescope {

/// `KnownPicture` is a picture with a person at a known place, on which a model can be tried.
struct KnownPicture {
  cv::Mat image;
  Box person;
};

/// Reads the demo clip's first frame, whose man is whole and in plain view.
KnownPicture read_known_picture();

}  // namespace posescope
