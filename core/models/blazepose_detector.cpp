#include <algorithm>

#include "models/blazepose.h"
#include "models/tflite.h"
#include "pose/sampling.h"

namespace posescope {
namespace {

constexpr int side = 224, fields = 12;

/// In the tile's own coordinates.
struct Hit {
  float score;
  Point centre, size, hips, top;

  Box face() const { return {centre - size / 2, centre + size / 2}; }
};

std::vector<Hit> hits_in(const float* boxes, const float* logits) {
  std::vector<Hit> hits;
  for (const auto& [grid, anchors] : {std::pair{28, 2}, {14, 2}, {7, 6}}) {
    for (int i = 0; i < grid * grid * anchors; ++i, boxes += fields, ++logits) {
      if (!(*logits > 0)) continue;
      const cv::Point cell(i / anchors % grid, i / anchors / grid);
      const Point anchor = (Point(cell) + Point(0.5F, 0.5F)) / grid;
      const auto point = [&](int field) { return Point(boxes[field], boxes[field + 1]) / side; };
      hits.push_back({1 / (1 + std::exp(-*logits)), anchor + point(0), point(2), anchor + point(4), anchor + point(6)});
    }
  }
  return hits;
}

bool overlap(const Box& a, const Box& b) {
  const float shared = (a & b).area();
  return shared > 0.3F * (a.area() + b.area() - shared);
}

}  // namespace

Graph load_detector() { return read_tflite(bundled_network("pose_detection.tflite")); }

void fill_detector_input(const cv::Mat& image, const Crop& tile, const Tensor& input) {
  constexpr float unit = 2.0F / 255;
  sample(image, tile, {.scale = {unit, unit, unit}, .offset = {-1, -1, -1}}, input.reshaped({side, side, 3}));
}

std::vector<Detection> decode_detections(std::span<const Tensor> outputs, const Crop& tile) {
  std::vector<Hit> hits = hits_in(outputs[0].floats(), outputs[1].floats());
  std::ranges::stable_sort(hits, std::greater(), &Hit::score);
  std::vector<Detection> detections;
  while (!hits.empty()) {
    const Hit best = hits.front();
    const auto rest = std::stable_partition(hits.begin() + 1, hits.end(),
                                            [&](const Hit& hit) { return overlap(best.face(), hit.face()); });
    const auto mean = [&](Point Hit::*field) {
      Point sum;
      float total = 0;
      for (auto hit = hits.begin(); hit != rest; total += hit->score, ++hit) sum += (*hit).*field * hit->score;
      return sum / total;
    };
    const Point centre = mean(&Hit::centre), half = mean(&Hit::size) / 2;
    detections.push_back({best.score,
                          {tile.to_frame(centre - half), tile.to_frame(centre + half)},
                          body_crop(tile.to_frame(mean(&Hit::hips)), tile.to_frame(mean(&Hit::top)))});
    hits.erase(hits.begin(), rest);
  }
  return detections;
}

}  // namespace posescope
