#include "tracking/cuts.h"

#include <opencv2/core.hpp>
#include <utility>

#include "tracking/brightness.h"

namespace posescope {
namespace {

constexpr int cells = 12, samples = 5;  // Both are counted along a side.
constexpr double noise_levels = 4;      // Compression and a sensor move a cell by less.
// The patterns of two shots hardly correlate, and differ several times as much as those of a pan.
constexpr double least_change = 0.4, times_usual = 3;

/// Returns the pattern of light and dark, which a new exposure leaves as it was.
cv::Mat1f pattern_of(const cv::Mat1f& brightness) {
  const cv::Mat1f centred = brightness - cv::mean(brightness);
  return centred / cv::norm(centred);
}

}  // namespace

/// A cut changes the pattern, and most of the cells, at once. Someone who moves changes only some cells, and a fast pan
/// changes the pattern in every frame.
bool CutFinder::is_cut(const cv::Mat& image) {
  const cv::Mat1f now = brightness_of(image, cells, samples);
  if (cv::norm(now - cv::mean(now)) / cells < noise_levels) return false;
  const cv::Mat1f before = std::exchange(last_, now);
  if (before.empty()) return false;
  const double change = 1 - pattern_of(now).dot(pattern_of(before)), usual = change_;
  change_ = change;
  const int changed = cv::countNonZero(cv::abs(now - before) > 2 * noise_levels);
  return change > std::max(least_change, times_usual * usual) && 3 * changed > 2 * cells * cells;
}

}  // namespace posescope
