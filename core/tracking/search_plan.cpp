#include "tracking/search_plan.h"

#include <algorithm>
#include <utility>

#include "tracking/brightness.h"

namespace posescope {
namespace {

/// Changes are sought in so many cells along each side of the frame. A cell has changed if it moved by so many levels.
constexpr int change_cells = 48;
constexpr float change_levels = 10;

/// A quiet tile waits so many times as long. The whole frame waits only so many seconds, since a newcomer may come
/// from behind somebody.
constexpr double quiet_factor = 4, longest_quiet = 0.42;

/// Returns the cells that a box of the frame touches.
cv::Rect cells_under(const Box& box, cv::Size frame) {
  const auto cell = [](float place, int length, float outwards) {
    const float at = place / static_cast<float>(length) * change_cells + outwards;
    return at > 0 ? static_cast<int>(std::min<float>(at, change_cells)) : 0;  // A NaN gives 0.
  };
  return {cv::Point(cell(box.x, frame.width, 0), cell(box.y, frame.height, 0)),
          cv::Point(cell(box.br().x, frame.width, 1), cell(box.br().y, frame.height, 1))};
}

}  // namespace

void SearchPlan::lay_tiles() {
  const cv::Size2f size(frame_);
  tiles_.clear();
  for (const Tiling::Scale& scale : tiling_.scales) {
    const float side = scale.share * std::max(size.width, size.height);
    if (side < tiling_.least_side && !tiles_.empty()) break;
    const double period = side < tiling_.blurry_side && !tiles_.empty() ? 2 * scale.period : scale.period;
    for (const Crop& crop : tiles_covering(size, side, tiling_.overlap)) tiles_.push_back({crop, period, time_});
  }
}

bool SearchPlan::has_changed(const Tile& tile, const cv::Mat1f& brightness) const {
  const cv::Rect cells = cells_under({tile.crop.to_frame({0, 0}), tile.crop.size}, frame_);
  int changed = 0;
  for (int y = cells.y; y < cells.br().y; ++y) {
    for (int x = cells.x; x < cells.br().x; ++x)
      changed += std::abs(brightness(y, x) - tile.seen(y, x)) > change_levels ? 1 : 0;
  }
  return changed > 1;  // One cell alone is noise.
}

std::vector<Crop> SearchPlan::next(const Tiling& tiling, const cv::Mat& image, double time,
                                   const std::vector<Box>& settled) {
  const double seconds = time - std::exchange(time_, time);
  cv::Mat1f brightness = brightness_of(image, change_cells, 2);
  for (const Box& box : settled) brightness(cells_under(box, image.size())) = NAN;
  std::vector<Crop> crops;
  const auto search = [&](Tile& tile) {
    tile.searched = time;
    tile.seen = brightness;
    crops.push_back(tile.crop);
  };
  if (image.size() != frame_ || tiling != tiling_) {
    frame_ = image.size();
    tiling_ = tiling;
    lay_tiles();
    std::ranges::for_each(tiles_, search);
    return crops;
  }
  // The whole frame goes first when it is due: that is where someone who steps up to the camera shows.
  const auto urgency = [&](const Tile& tile) -> double {
    const bool whole = &tile == tiles_.data();
    const double waited = time - tile.searched;
    if (waited < tile.period) return 0;
    const double quiet_period = whole ? std::max(tile.period, longest_quiet) : quiet_factor * tile.period;
    const double overdue = waited / (settled.empty() || has_changed(tile, brightness) ? tile.period : quiet_period);
    return whole && overdue >= 1 ? INFINITY : overdue;
  };
  constexpr long most_tiles = 3;  // A lane that drops frames would otherwise search more, and so drop more.
  constexpr double slack = 0.4;   // Only a frame that is nearly twice as late gets a second tile.
  for (long left = std::clamp(std::lround(seconds * tiling_.tiles_a_second - slack), 1L, most_tiles); left > 0;
       --left) {
    Tile& tile = *std::ranges::max_element(tiles_, {}, urgency);
    if (urgency(tile) < 1) break;
    search(tile);
  }
  return crops;
}

bool SearchPlan::take_missing_search() { return take_if_due(searched_for_missing_, tiling_.missing_period); }

bool SearchPlan::take_if_due(double& last, double period) const {
  if (std::abs(time_ - last) < period) return false;
  last = time_;
  return true;
}

}  // namespace posescope
