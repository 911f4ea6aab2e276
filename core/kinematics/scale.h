#pragma once

#include "kinematics/motion.h"

namespace posescope {

/// Says how long something in the picture really is: a line, or else a person's standing height. Its pixels are those
/// of the video's first frame.
struct Scale {
  double metres;
  std::optional<std::array<Point, 2>> line{};
  std::optional<int> person{};  // Without this, the height is the main mover's.
  double pixels = 0;            // This is 0 until it has been measured.

  double metres_per_pixel() const { return metres / pixels; }
  /// Returns the scale for a copy of the video that is so many times as large.
  Scale resized(float factor) const;
  bool operator==(const Scale&) const = default;
};

/// Fails unless the line has a length, both in the picture and in metres.
Scale line_scale(Point from, Point to, double metres);

/// Returns the scale with its pixels. Fails if the person is never seen from head to foot.
Scale measured(Scale scale, const Motion& motion, cv::Size first_frame);

/// Returns how many of the first frame's pixels one of this sample's is. A frame of another shape shows another view,
/// of which the scale says nothing.
std::optional<double> pixel_size(const Sample& sample, cv::Size first_frame);

/// Returns a text like "a height of 1.72 m for #1".
std::string describe_scale(const Scale& scale);

constexpr const char* metres_note = "Metres hold only in the plane of the scale, and with a still camera.";

}  // namespace posescope
