#pragma once

#include <vector>

namespace posescope {

/// The square tiles that a detector is shown, and how often. By default, the whole frame ten times a second.
struct Tiling {
  struct Scale {
    float share;    // of the frame's long side
    double period;  // seconds between looks; infinite if it is only for still pictures
    bool operator==(const Scale&) const = default;
  };

  std::vector<Scale> scales{{1, 0.1}};  // the whole frame first
  float overlap = 0.3F;
  float least_side = 0;   // in pixels; smaller tiles are left out
  float blurry_side = 0;  // smaller tiles get half the looks
  double tiles_a_second = 30;
  double missing_period = 0;  // seconds between closer looks for someone who is missing

  bool operator==(const Tiling&) const = default;
};

}  // namespace posescope
