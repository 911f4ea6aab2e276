#include "pose/search.h"

#include <algorithm>
#include <utility>

namespace posescope {
namespace {

struct Scale {
  float share;    // of the frame's long side
  double period;  // seconds between looks
};
constexpr std::array<Scale, 3> scales{{{1, 0.3}, {0.6F, 0.5}, {0.3F, 2}}};

constexpr float overlap = 0.3F;
constexpr float least_tile = 128;  // pixels; a smaller one shows the detector only blur
constexpr double tiles_a_second = 30;

/// Centres of tiles that cover 0 to `length`.
std::vector<float> centres(float length, float side) {
  if (side >= length) return {length / 2};
  const int steps = static_cast<int>(std::ceil((length - side) / (side * (1 - overlap)) - 1e-3F));
  std::vector<float> result;
  for (int i = 0; i <= steps; ++i)
    result.push_back(side / 2 + (length - side) * static_cast<float>(i) / static_cast<float>(std::max(steps, 1)));
  return result;
}

}  // namespace

std::vector<SearchPlan::Tile> SearchPlan::lay_tiles(cv::Size frame) {
  const cv::Size2f size(frame);
  std::vector<Tile> tiles;
  for (const Scale& scale : scales) {
    const float side = scale.share * std::max(size.width, size.height);
    if (side < least_tile && !tiles.empty()) break;
    // Small tiles of a small frame hold few pixels of a person, and seldom find one.
    const double period = side < 224 && !tiles.empty() ? 2 * scale.period : scale.period;
    for (const float y : centres(size.height, side)) {
      for (const float x : centres(size.width, side)) tiles.push_back({{{x, y}, {side, side}}, period, 0});
    }
  }
  return tiles;
}

std::vector<Crop> SearchPlan::all_tiles(cv::Size frame) {
  std::vector<Crop> crops;
  for (const Tile& tile : lay_tiles(frame)) crops.push_back(tile.crop);
  return crops;
}

std::vector<Crop> SearchPlan::next(cv::Size frame, double time) {
  const double seconds = time - std::exchange(time_, time);
  if (frame != frame_) {
    frame_ = frame;
    tiles_ = lay_tiles(frame);
    for (Tile& tile : tiles_) tile.searched = time;
    return all_tiles(frame);
  }
  // The whole frame goes first when it is due: that is where someone who steps up to the camera shows.
  const auto urgency = [&](const Tile& tile) {
    const double overdue = (time - tile.searched) / tile.period;
    return &tile == tiles_.data() && overdue >= 1 ? INFINITY : overdue;
  };
  std::vector<Crop> crops;
  // Few at most, or a lane that drops frames would search more, and so drop more.
  for (long left = std::clamp(std::lround(seconds * tiles_a_second - 0.4), 1L, 3L); left > 0; --left) {
    Tile& tile = *std::ranges::max_element(tiles_, {}, urgency);
    if (urgency(tile) < 1) break;
    tile.searched = time;
    crops.push_back(tile.crop);
  }
  return crops;
}

}  // namespace posescope
