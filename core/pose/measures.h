#pragma once

#include <array>
#include <optional>

#include "pose/geometry.h"

namespace posescope {

/// These are places in `Angles`. Each right joint comes after its left one.
enum AnglePlace : size_t { elbows = 0, shoulders = 2, hips = 4, knees = 6, ankles = 8, trunk_lean = 10, angle_count };

/// These are the degrees of each joint's angle, and the trunk's lean from the picture's vertical. They are NaN where
/// the joints are not seen.
using Angles = std::array<float, angle_count>;

/// A lens says along which ray each pixel lies.
struct Lens {
  Point centre;
  float focal_length = 0;

  /// Files seldom state their lens. This one sees 64° along the longer side, as a phone's main camera does.
  static Lens usual(cv::Size frame) {
    return {Point(cv::Point(frame) - cv::Point(1, 1)) / 2,
            0.8F * static_cast<float>(std::max(frame.width, frame.height))};
  }

  /// Returns the point of a pixel's ray that is a metre deep.
  cv::Vec3d ray(Point pixel) const {
    return {(pixel.x - centre.x) / focal_length, (pixel.y - centre.y) / focal_length, 1};
  }
};

/// Holds what the rest of a person's track says of one pose. A picture has none of it.
struct Measures {
  // One frame gives the size of each bend. These say which way it goes, and how many turns it has made.
  std::optional<Angles> in_picture;
  std::optional<Angles> in_space;  // A pose has these if a body was fitted to it.

  Lens lens;                      // The body was fitted through this.
  bool outdated = false;          // The user has changed the joints since.
  bool keeps_to_picture = false;  // The user wants the picture's angles, though there may be a body.
};

}  // namespace posescope
