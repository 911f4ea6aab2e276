#include "models/mediapipe/anchors.h"

#include <algorithm>

#include "pose/pose_nms.h"
#include "pose/sampling.h"

namespace posescope {
namespace {

constexpr float merging_iou = 0.3F;  // MediaPipe's own threshold.

struct TileBox {
  float score;
  std::vector<Point> fields;  // These are the box's centre and size, and then the points.

  Box box() const { return {fields[0] - fields[1] / 2, fields[0] + fields[1] / 2}; }
};

std::vector<TileBox> likely_anchors(const Tensor& boxes, const Tensor& logits, const std::vector<AnchorGrid>& grids,
                                    int side, float least_score) {
  const float least_logit = std::log(least_score / (1 - least_score));
  std::vector<TileBox> hits;
  const float *box = boxes.floats(), *logit = logits.floats();
  for (const auto& [cells, anchors] : grids) {
    for (int i = 0; i < cells * cells * anchors; ++i, box += boxes.shape[2], ++logit) {
      if (!(*logit > least_logit)) continue;
      const cv::Point cell(i / anchors % cells, i / anchors / cells);
      const Point anchor = (Point(cell) + Point(0.5F, 0.5F)) / cells;
      TileBox& hit = hits.emplace_back(TileBox{1 / (1 + std::exp(-*logit))});
      for (int64_t field = 0; field < boxes.shape[2]; field += 2)
        hit.fields.push_back((field == 2 ? Point() : anchor) + Point(box[field], box[field + 1]) / side);
    }
  }
  return hits;
}

std::vector<TileBox> weighted_nms(std::vector<TileBox> left) {
  std::ranges::stable_sort(left, std::greater(), &TileBox::score);
  std::vector<TileBox> merged;
  while (!left.empty()) {
    TileBox mean = left.front();
    const auto rest = std::stable_partition(
        left.begin() + 1, left.end(), [&](const TileBox& hit) { return iou(mean.box(), hit.box()) > merging_iou; });
    for (size_t field = 0; field < mean.fields.size(); ++field) {
      Point sum;
      float total = 0;
      for (auto hit = left.begin(); hit != rest; ++hit) {
        sum += hit->fields[field] * hit->score;
        total += hit->score;
      }
      mean.fields[field] = sum / total;
    }
    merged.push_back(mean);
    left.erase(left.begin(), rest);
  }
  return merged;
}

AnchorBox in_frame(const TileBox& found, const Crop& tile) {
  const Point half(found.fields[1].x * tile.size.width / 2, found.fields[1].y * tile.size.height / 2),
      centre = tile.to_frame(found.fields[0]);
  AnchorBox hit{found.score, {centre - half, centre + half}, {}, tile.angle};
  for (const Point& point : std::span(found.fields).subspan(2)) hit.points.push_back(tile.to_frame(point));
  return hit;
}

}  // namespace

std::vector<AnchorBox> detect_in(const cv::Mat& image, std::span<const Crop> tiles, const Graph& network,
                                 const std::vector<AnchorGrid>& grids, const RunBatch& run, float least_score) {
  constexpr float unit = 2.0F / 255;
  const auto side = static_cast<int>(network.shape(network.inputs[0])[1]);
  const auto fill = [&](const Crop& tile, const Tensor& input) {
    sample(image, tile, {.scale = {unit, unit, unit}, .offset = {-1, -1, -1}}, input.reshaped({side, side, 3}));
  };
  return run_on_crops(run, network, tiles, fill, [&](const Crop& tile, std::span<const Tensor> outputs) {
    std::vector<AnchorBox> hits;
    for (const TileBox& found : weighted_nms(likely_anchors(outputs[0], outputs[1], grids, side, least_score)))
      hits.push_back(in_frame(found, tile));
    return hits;
  });
}

}  // namespace posescope
