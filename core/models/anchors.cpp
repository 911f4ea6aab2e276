#include "models/anchors.h"

#include <algorithm>

#include "pose/duplicates.h"

namespace posescope {
namespace {

struct AnchorHit {
  float score;
  std::vector<Point> fields;  // the box's centre and size, then the points

  Box box() const { return {fields[0] - fields[1] / 2, fields[0] + fields[1] / 2}; }
};

std::vector<AnchorHit> likely_anchors(const Tensor& boxes, const Tensor& logits, const std::vector<AnchorGrid>& grids,
                                      int side) {
  std::vector<AnchorHit> hits;
  const float *box = boxes.floats(), *logit = logits.floats();
  for (const auto& [cells, anchors] : grids) {
    for (int i = 0; i < cells * cells * anchors; ++i, box += boxes.shape[2], ++logit) {
      if (!(*logit > 0)) continue;
      const cv::Point cell(i / anchors % cells, i / anchors / cells);
      const Point anchor = (Point(cell) + Point(0.5F, 0.5F)) / cells;
      AnchorHit& hit = hits.emplace_back(AnchorHit{1 / (1 + std::exp(-*logit))});
      for (int64_t field = 0; field < boxes.shape[2]; field += 2)
        hit.fields.push_back((field == 2 ? Point() : anchor) + Point(box[field], box[field + 1]) / side);
    }
  }
  return hits;
}

}  // namespace

std::vector<Hit> hits_in(const Tensor& boxes, const Tensor& logits, const std::vector<AnchorGrid>& grids, int side) {
  std::vector<AnchorHit> left = likely_anchors(boxes, logits, grids, side);
  std::ranges::stable_sort(left, std::greater(), &AnchorHit::score);
  std::vector<Hit> merged;
  while (!left.empty()) {
    AnchorHit mean = left.front();
    const auto rest = std::stable_partition(
        left.begin() + 1, left.end(), [&](const AnchorHit& hit) { return overlap(mean.box(), hit.box()) > 0.3F; });
    for (size_t field = 0; field < mean.fields.size(); ++field) {
      Point sum;
      float total = 0;
      for (auto hit = left.begin(); hit != rest; total += hit->score, ++hit) sum += hit->fields[field] * hit->score;
      mean.fields[field] = sum / total;
    }
    merged.push_back({mean.score, mean.box(), {mean.fields.begin() + 2, mean.fields.end()}});
    left.erase(left.begin(), rest);
  }
  return merged;
}

}  // namespace posescope
