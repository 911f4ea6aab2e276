#pragma once

#include "pose/person.h"

namespace posescope {

/// Chooses where the detector looks. It sees only people who fill much of its input, so it is shown the whole frame
/// and overlapping tiles at two smaller scales.
class SearchPlan {
 public:
  static std::vector<Crop> all_tiles(cv::Size frame);

  /// Every tile for the first frame. After that the few that are most overdue, so that a frame's cost stays level.
  std::vector<Crop> next(cv::Size frame, double time);

 private:
  struct Tile {
    Crop crop;
    double period, searched;
  };
  static std::vector<Tile> lay_tiles(cv::Size frame);

  std::vector<Tile> tiles_;
  cv::Size frame_;
  double time_ = 0;
};

}  // namespace posescope
