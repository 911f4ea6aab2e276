#include "tracking/repeats.h"

#include <opencv2/core.hpp>

#include "tracking/brightness.h"

namespace posescope {

/// A slow movement changes the picture as little as compression does, but it does so in every frame.
bool RepeatFinder::is_repeat(const cv::Mat& image, double time) {
  constexpr int cells = 48, samples = 5;
  constexpr double no_change = 0.25, most_noise = 16, share_of_a_change = 0.125;  // Changes are in levels of one cell.
  constexpr double longest_hold = 0.15;  // A picture that stays for more seconds shows someone who keeps still.
  const cv::Mat1f now = brightness_of(image, cells, samples);
  const double change = image.size() == size_ ? cv::norm(now, last_, cv::NORM_INF) : INFINITY;
  const double noise = std::clamp(share_of_a_change * change_, no_change, most_noise);
  if (change <= noise && time > time_ && time - time_ < longest_hold) return true;
  last_ = now;
  size_ = image.size();
  time_ = time;
  change_ = std::isinf(change) ? most_noise : change;
  return false;
}

}  // namespace posescope
