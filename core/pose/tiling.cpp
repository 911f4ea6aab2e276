#include "pose/tiling.h"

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

std::vector<Crop> tiles_covering(cv::Size2f frame, float side, float overlap) {
  std::vector<Crop> tiles;
  for (const float y : centres(frame.height, side, overlap)) {
    for (const float x : centres(frame.width, side, overlap)) tiles.push_back({{x, y}, {side, side}});
  }
  return tiles;
}

}  // namespace posescope
