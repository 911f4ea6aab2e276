#pragma once

#include "kinematics/motion.h"

namespace posescope {

/// Says how long something in the picture really is: a line, or else a person's standing height.
struct Scale {
  double metres;
  std::optional<std::array<Point, 2>> line{};
  std::optional<int> person{};  // Without this, the height is the main mover's.
  double pixels = 0;            // This is 0 until it has been measured.

  double metres_per_pixel() const { return metres / pixels; }
  bool operator==(const Scale&) const = default;
};

/// Fails unless the line has a length, both in the picture and in metres.
Scale line_scale(Point from, Point to, double metres);

/// Returns the scale with its pixels. Fails if the person is never seen from head to foot.
Scale measured(Scale scale, const Motion& motion);

/// Returns a text like "a height of 1.72 m for #1".
std::string describe_scale(const Scale& scale);

constexpr const char* metres_note = "Metres hold only in the plane of the scale, and with a still camera.";

}  // namespace posescope
