#pragma once

#include <opencv2/core/mat.hpp>

namespace posescope {

/// Notices where an edited video changes its shot.
class CutFinder {
 public:
  /// Takes each frame in turn. A blank one, as in a dropout, is passed over.
  bool is_cut(const cv::Mat& image);

 private:
  cv::Mat1f last_;     // This is the brightness of a few cells.
  double change_ = 0;  // The pattern changed this much between the two frames before.
};

}  // namespace posescope
