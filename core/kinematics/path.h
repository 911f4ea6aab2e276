#pragma once

#include "kinematics/scale.h"

namespace posescope {

/// Turns pixels into what paths are measured in, which has y upwards from the picture's bottom left pixel.
struct Ruler {
  Ruler(const std::optional<Scale>& scale, cv::Size first_frame)
      : per_pixel(scale ? scale->metres_per_pixel() : 1), first_frame(first_frame), in_metres(scale.has_value()) {}

  double per_pixel;
  cv::Size first_frame;
  bool in_metres;

  const char* unit() const { return in_metres ? "m" : "px"; }
};

/// Holds where a joint is in one frame, and how far it goes in a second. The speed is NaN for a lone frame.
struct PathPoint {
  int64_t frame;
  double time, x, y, speed;
};

/// Returns the points at which the joint of this name is seen.
std::vector<PathPoint> path_of(std::span<const Sample> samples, std::string_view name, const Ruler& ruler);

/// Sums up a part of a path.
struct Travel {
  double time;
  double distance;  // This is the straight line from the first point to the last.
  double length;    // This is along the path.
  double rise;      // This is from the first point up to the highest.
  double top_speed;
};

/// Returns nothing if the period has fewer than two points.
std::optional<Travel> travel_of(std::span<const PathPoint> path, Period period);

}  // namespace posescope
