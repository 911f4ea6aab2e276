#pragma once

#include <vector>

#include "pose/geometry.h"

namespace posescope {

/// Says which square tiles a detector is shown, and how often. The default is the whole frame, ten times a second.
struct Tiling {
  struct Scale {
    float share;    // A tile takes this share of the frame's long side.
    double period;  // A tile is searched once in this many seconds.

    bool operator==(const Scale&) const = default;
  };

  std::vector<Scale> scales{{1, 0.1}};  // The whole frame comes first.
  float overlap = 0.3F;                 // Someone as wide as this share of a tile is whole in one of them.
  float least_side = 0;                 // Tiles of fewer pixels are left out.
  float blurry_side = 0;                // Tiles of fewer pixels are searched half as often.
  double tiles_a_second = 30;           // This is one for each frame of a usual video.
  double missing_period = 0;            // A tile around someone who is missing is searched once in this many seconds.

  bool operator==(const Tiling&) const = default;
};

/// Returns square tiles that cover a frame. Neighbours have at least the `overlap`, as a share of their side.
std::vector<Crop> tiles_covering(cv::Size2f frame, float side, float overlap);

}  // namespace posescope
