#pragma once

#include "pose/geometry.h"
#include "pose/tiling.h"

namespace posescope {

/// Chooses where a detector looks.
class SearchPlan {
 public:
  /// Returns every tile at first, and after that the few that are most overdue, so that a frame's cost stays level.
  std::vector<Crop> next(const Tiling& tiling, cv::Size frame, double time, bool still = false);

  /// Tells whether a search around someone missing is due. If it is, it counts as done.
  bool take_missing_search();

  /// Tells whether a check of everybody's head is due. If it is, it counts as done.
  bool take_head_check();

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
  double time_ = 0, searched_for_missing_ = -INFINITY, checked_heads_ = -INFINITY;
};

}  // namespace posescope
