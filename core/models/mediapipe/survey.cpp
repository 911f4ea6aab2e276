#include "models/mediapipe/survey.h"

namespace posescope {
namespace {

/// People are no larger in a panorama than in a picture of 16:9 and the same height.
float usual_side(const cv::Mat& image) {
  const auto short_side = static_cast<float>(std::min(image.cols, image.rows));
  return std::clamp(short_side * 16 / 9, long_side(image) / 3, long_side(image));
}

}  // namespace

std::vector<Crop> tiles_of(const cv::Mat& image, const Survey& survey) {
  const float side = usual_side(image);
  std::vector<Crop> tiles = tiles_covering(image.size(), long_side(image), 0);
  if (survey.tile_share * side < survey.least_side) return tiles;
  std::ranges::copy(tiles_covering(image.size(), survey.tile_share * side, survey.overlap), std::back_inserter(tiles));
  return tiles;
}

std::vector<Crop> tiles_along_crowds(const cv::Mat& image, const std::vector<Candidate>& faces) {
  constexpr float tile_share = 0.17F, small_share = 0.025F;
  const float side = usual_side(image);
  if (tile_share * side < for_faces.least_side) return {};
  std::vector<Crop> tiles = tiles_covering(image.size(), tile_share * side, for_faces.overlap);
  std::erase_if(tiles, [&](const Crop& tile) {
    return std::ranges::none_of(faces, [&](const Candidate& face) {
      const bool is_in_row = std::abs(centre_of(face.box).y - tile.centre.y) < tile.size.height / 2;
      return face.sure && face.box.width < small_share * side && is_in_row;
    });
  });
  return tiles;
}

std::vector<Crop> closer_looks(std::vector<AnchorBox> hits, std::vector<Box> settled, const Survey& survey) {
  std::ranges::stable_sort(hits, std::greater(), &AnchorBox::score);
  std::vector<Crop> tiles;
  for (const AnchorBox& hit : hits) {
    const auto is_same = [&](const Box& box) {
      return box.contains(centre_of(hit.box)) || hit.box.contains(centre_of(box));
    };
    if (tiles.size() == survey.most_closer_looks) break;
    const float side = hit.box.width * survey.boxes_in_tile;
    if (side < survey.least_side || std::ranges::any_of(settled, is_same)) continue;
    settled.push_back(hit.box);
    tiles.push_back({centre_of(hit.box), {side, side}});
  }
  return tiles;
}

}  // namespace posescope
