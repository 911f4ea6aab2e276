// These choose the tiles in which the default detector searches a still picture. Their figures were set by trial, on
// pictures of COCO's train2017.
#pragma once

#include "models/detector.h"
#include "models/mediapipe/anchors.h"
#include "models/search/by_heads.h"

namespace posescope {

constexpr float least_tile_px = 64;

/// Says how one network goes over a picture.
struct Survey {
  float tile_share, overlap;  // Beside the whole picture, it sees tiles of this share of its usual side.
  float least_side;           // A tile of fewer pixels shows it only blur.
  size_t most_closer_looks;
  float boxes_in_tile;  // A closer look takes a tile of so many times the hit's width.
};
constexpr Survey for_faces{0.3F, 0.3F, least_tile_px, 6, 10}, for_heads{0.45F, 0.2F, by_heads.least_head_tile_px, 2, 3};

inline float long_side(const cv::Mat& image) { return static_cast<float>(std::max(image.cols, image.rows)); }

/// Returns the whole picture, and then its coarse tiles.
std::vector<Crop> tiles_of(const cv::Mat& image, const Survey& survey);

/// Where a face is small, others may be smaller still, and in a crowd they are at about its height. Returns finer tiles
/// along those rows.
std::vector<Crop> tiles_along_crowds(const cv::Mat& image, const std::vector<Candidate>& faces);

/// Returns a tile around each of the best hits that lie where nothing is `settled`.
std::vector<Crop> closer_looks(std::vector<AnchorBox> hits, std::vector<Box> settled, const Survey& survey);

}  // namespace posescope
