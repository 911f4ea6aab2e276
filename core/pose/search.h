#pragma once

#include "pose/person.h"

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

/// Chooses where a detector looks.
class SearchPlan {
 public:
  /// Every tile at first. After that the few that are most overdue, so that a frame's cost stays level.
  std::vector<Crop> next(const Tiling& tiling, cv::Size frame, double time, bool still = false);

  /// Whether a closer look for someone missing is due. If it is, it counts as taken.
  bool takes_closer_look();

  /// The same for a look at everybody's head.
  bool checks_heads();

 private:
  struct Tile {
    Crop crop;
    double period, searched;
  };
  void lay_tiles(bool still);
  bool take_if_due(double& last, double period) const;

  Tiling tiling_;
  cv::Size frame_;
  std::vector<Tile> tiles_;
  double time_ = 0, looked_closer_ = -INFINITY, checked_heads_ = -INFINITY;
};

}  // namespace posescope
