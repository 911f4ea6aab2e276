#pragma once

#include <opencv2/core.hpp>
#include <string>

namespace posescope {

struct Frame {
  cv::Mat image;  // The image is BGR and upright, with square pixels. It is never written to once it is in a frame.
  int64_t index = 0;
  double time = 0;
  std::string file;        // Only a picture has a file of its own.
  double captured = 0;     // This time is on the engine's clock.
  bool still = false;      // A still has nothing to do with the frames around it.
  cv::Size stated_size{};  // Saved results give this in place of an image.

  cv::Size size() const { return image.empty() ? stated_size : image.size(); }
};

/// Times that differ by less are those of one frame. Files round them.
constexpr double same_time = 5e-5;

/// A period is the seconds of a source from `start` on, and before `end`.
struct Period {
  double start = 0, end = INFINITY;

  bool begun(double time) const { return time >= start - same_time; }
  bool over(double time) const { return time >= end - same_time; }
  bool operator==(const Period&) const = default;
};

/// Returns the end of a period whose last frame is at this time.
constexpr double just_after(double time) { return time + 2 * same_time; }

}  // namespace posescope
