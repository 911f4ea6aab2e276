#pragma once

#include <opencv2/core/mat.hpp>

#include "pose/geometry.h"
#include "pose/tiling.h"

namespace posescope {

/// Chooses where a detector looks.
class SearchPlan {
 public:
  /// Returns every tile at first, and after that the few that are most overdue, so that a frame's cost stays level.
  /// A tile is due later if nothing in it has changed outside the boxes of the people who are `settled`.
  std::vector<Crop> next(const Tiling& tiling, const cv::Mat& image, double time, const std::vector<Box>& settled);

  /// Tells whether a search around someone missing is due. If it is, it counts as done.
  bool take_missing_search();

  /// Does the same for a check of everybody who is tracked.
  bool take_check(double period) { return take_if_due(checked_, period); }

 private:
  struct Tile {
    Crop crop;
    double period, searched;
    cv::Mat1f seen{};  // This is the frame's brightness when the tile was searched, with NaN where people were.
  };
  bool has_changed(const Tile& tile, const cv::Mat1f& brightness) const;
  void lay_tiles();
  bool take_if_due(double& last, double period) const;

  Tiling tiling_;
  cv::Size frame_;
  std::vector<Tile> tiles_;
  double time_ = 0, searched_for_missing_ = -INFINITY, checked_ = -INFINITY;
};

}  // namespace posescope
