#include "tracking/search.h"

#include <algorithm>
#include <utility>

namespace posescope {
namespace {

/// Returns the centres of tiles that cover 0 to `length`.
std::vector<float> centres(float length, float side, float overlap) {
  if (side >= length) return {length / 2};
  const int gaps = static_cast<int>(std::ceil((length - side) / (side * (1 - overlap)) - 1e-3F));
  std::vector<float> result;
  for (int i = 0; i <= gaps; ++i)
    result.push_back(side / 2 + (length - side) * static_cast<float>(i) / static_cast<float>(std::max(gaps, 1)));
  return result;
}

}  // namespace

void SearchPlan::lay_tiles(bool still) {
  const cv::Size2f size(frame_);
  tiles_.clear();
  for (const Tiling::Scale& scale : tiling_.scales) {
    const float side = scale.share * std::max(size.width, size.height);
    if (side < tiling_.least_side && !tiles_.empty()) break;
    if (std::isinf(scale.period) && !still) continue;
    const double period = side < tiling_.blurry_side && !tiles_.empty() ? 2 * scale.period : scale.period;
    for (const float y : centres(size.height, side, tiling_.overlap)) {
      for (const float x : centres(size.width, side, tiling_.overlap))
        tiles_.push_back({{{x, y}, {side, side}}, period, time_});
    }
  }
}

std::vector<Crop> SearchPlan::next(const Tiling& tiling, cv::Size frame, double time, bool still) {
  const double seconds = time - std::exchange(time_, time);
  std::vector<Crop> crops;
  if (frame != frame_ || tiling != tiling_) {
    frame_ = frame;
    tiling_ = tiling;
    lay_tiles(still);
    for (const Tile& tile : tiles_) crops.push_back(tile.crop);
    return crops;
  }
  // The whole frame goes first when it is due: that is where someone who steps up to the camera shows.
  const auto urgency = [&](const Tile& tile) {
    const double overdue = (time - tile.searched) / tile.period;
    return &tile == tiles_.data() && overdue >= 1 ? INFINITY : overdue;
  };
  // Only a few tiles are searched, or a lane that drops frames would search more, and so drop more.
  for (long left = std::clamp(std::lround(seconds * tiling_.tiles_a_second - 0.4), 1L, 3L); left > 0; --left) {
    Tile& tile = *std::ranges::max_element(tiles_, {}, urgency);
    if (urgency(tile) < 1) break;
    tile.searched = time;
    crops.push_back(tile.crop);
  }
  return crops;
}

bool SearchPlan::take_missing_search() { return take_if_due(searched_for_missing_, tiling_.missing_period); }

bool SearchPlan::take_head_check() { return take_if_due(checked_heads_, 0.29); }

bool SearchPlan::take_if_due(double& last, double period) const {
  if (std::abs(time_ - last) < period) return false;
  last = time_;
  return true;
}

}  // namespace posescope
