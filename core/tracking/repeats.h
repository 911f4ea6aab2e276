#pragma once

#include <opencv2/core/mat.hpp>

namespace posescope {

/// Notices the frames that a screen recorder or an editor has put in to reach its frame rate, also once they have been
/// compressed anew.
class RepeatFinder {
 public:
  /// Tells whether the image only repeats the last one that was new.
  bool is_repeat(const cv::Mat& image, double time);

 private:
  cv::Mat1f last_;
  cv::Size size_;
  double time_ = 0;
  double change_ = 0;  // That image differed by this much from the one before it.
};

}  // namespace posescope
