#pragma once

#include <cmath>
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

/// A clip that is filled up unevenly shows its new frames a little early or late, though they were filmed at even
/// steps. A filter that went by the shown times would lag by turns more and less, which reads as speed.
class FilmClock {
 public:
  /// Takes each frame's time in turn, and returns one whose steps are evened out. Without repeats, it is the same.
  double time_of(double shown, bool repeated);

 private:
  double shown_ = NAN;  // This is the time of the last new frame.
  double repeated_ = -HUGE_VAL;
  double usual_step_ = 0;
  double lead_ = 0;
  int steps_ = 0;  // So many have gone into the usual one.
};

}  // namespace posescope
