#include "tracking/repeats.h"

#include <opencv2/core.hpp>
#include <utility>

#include "tracking/brightness.h"

namespace posescope {
namespace {

constexpr double longest_hold = 0.15;  // A picture that stays for more seconds shows someone who keeps still.

}  // namespace

/// A slow movement changes the picture as little as compression does, but it does so in every frame.
bool RepeatFinder::is_repeat(const cv::Mat& image, double time) {
  constexpr int cells = 48, samples = 5;
  constexpr double no_change = 0.25, most_noise = 16, share_of_a_change = 0.125;  // Changes are in levels of one cell.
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

double FilmClock::time_of(double shown, bool repeated) {
  constexpr int steps_in_mean = 10;
  constexpr double longest_pattern = 1;  // A filled clip has a repeat within so many seconds.
  if (repeated) {
    repeated_ = shown;
    return shown_ + lead_;
  }
  const double step = shown - std::exchange(shown_, shown);
  if (!(step > 0 && step < longest_hold)) {
    steps_ = 0;
    return shown + lead_;
  }
  steps_ = std::min(steps_ + 1, steps_in_mean);
  usual_step_ += (step - usual_step_) / steps_;
  if (shown - repeated_ < longest_pattern) lead_ += usual_step_ - step;
  return shown + lead_;
}

}  // namespace posescope
