#include "models/decoders/box_detector.h"

#include <algorithm>

#include "pose/pose_nms.h"

namespace posescope {
namespace {

/// A network up to this size looks at the whole frame ten times a second. Larger ones look less often.
constexpr double light_flops = 2e9;

/// Tells whether a box ends at a side of the tile that is not the frame's, and so may hold only part of someone.
bool cut_off(const Box& box, const Crop& tile, cv::Size frame) {
  const Box seen(tile.to_frame({0, 0}), tile.size), inner = expanded(seen, -0.01F * tile.size.width);
  const Point end = cv::Point(frame);
  return (box.x < inner.x && seen.x > 1) || (box.y < inner.y && seen.y > 1) ||
         (box.br().x > inner.br().x && seen.br().x < end.x - 1) ||
         (box.br().y > inner.br().y && seen.br().y < end.y - 1);
}

class BoxDetector final : public Detector {
 public:
  BoxDetector(std::shared_ptr<const BoxModel> finder, std::shared_ptr<const PoseModel> model)
      : Detector(std::move(model)), finder_(std::move(finder)) {
    const double cost = std::max(1.0, finder_->graph.flops() / light_flops);
    const cv::Size size = picture_size(finder_->graph);
    // Even a tile that must be enlarged a little finds more people, since each then covers more of the input.
    tiling = {.scales = {{1, std::min(0.1 * cost, 2.0)}, {0.57F, cost}, {0.3F, 4 * cost}},
              .least_side = 0.75F * static_cast<float>(std::max(size.width, size.height)),
              .tiles_a_second = 30 / cost,
              .missing_period = 0.1 * cost};
    boxes_bodies = true;
    input_settings = finder_->input_settings;
    proof = finder_->proof;
  }

  std::vector<const Graph*> networks() const override { return {&finder_->graph}; }

  void keep_meaningful(std::span<const Tensor> outputs) const override { finder_->keep_meaningful(outputs); }

  std::vector<Candidate> detect(const cv::Mat& image, std::span<const Crop> tiles, const RunBatch& run) const override {
    const Box frame(Point(), cv::Size2f(image.size()));
    std::vector<Crop> crops;
    for (const Crop& tile : tiles) {
      if (const Box seen = Box(tile.to_frame({0, 0}), tile.size) & frame; seen.width >= 1 && seen.height >= 1)
        crops.push_back(finder_->crop_around(seen));
    }
    std::vector<Candidate> found;
    const auto fill = [&](size_t i, const Tensor& input) { finder_->fill_input(image, crops[i], input); };
    const auto read = [&](size_t i, std::span<const Tensor> outputs) {
      // Each tile is one more chance of a false alarm, so only the whole frame's boxes count by themselves.
      const bool is_whole = crops[i] == finder_->crop_of_frame(image);
      for (const ScoredBox& hit : finder_->boxes(finder_->by_name(outputs), crops[i], finder_->keep_score)) {
        if ((hit.box & frame).empty() || cut_off(hit.box, crops[i], image.size())) continue;
        found.push_back({.score = hit.score, .box = hit.box, .sure = is_whole && hit.score >= finder_->start_score});
      }
    };
    run(finder_->graph, {crops.size(), fill, read});
    return found;
  }

  bool explains(const Detection& person, const Candidate& candidate) const override {
    return iou(body_box(person), candidate.box) > 0.6F;
  }

  std::optional<Detection> confirm(const cv::Mat& image, const Candidate& candidate,
                                   const std::vector<Detection>& known, const RunBatch& run) const override {
    if (candidate.crop) return Detector::confirm(image, candidate, known, run);
    Detection person = infer_in(image, candidate.box, run);
    const float needed = candidate.sure ? model_->keep_score : model_->start_score;
    if (!(person.score >= needed) || !partly_clear(person) || is_duplicate(person, known)) return std::nullopt;
    person.score *= candidate.score;
    return person;
  }

 private:
  /// A model that places its own crop wants room for a whole body. So where the frame cuts the box off below, it is
  /// also tried as the upper part of one, and as only the head.
  Detection infer_in(const cv::Mat& image, const Box& box, const RunBatch& run) const {
    std::vector<Crop> crops{model_->crop_around(box)};
    if (!model_->places_own_crop) return model_->infer_one(image, crops[0], run);
    if (box.br().y > 0.97F * static_cast<float>(image.rows)) {
      for (const float times : {2.2F, 5.0F})
        crops.push_back(model_->crop_around({box.x, box.y, box.width, box.height * times}));
    }
    return model_->infer_one(image, std::ranges::max(model_->infer(image, crops, run), {}, &Detection::score).next_crop,
                             run);
  }

  std::shared_ptr<const BoxModel> finder_;
};

}  // namespace

std::shared_ptr<Detector> box_detector(std::shared_ptr<const BoxModel> finder, std::shared_ptr<const PoseModel> model) {
  return std::make_shared<BoxDetector>(std::move(finder), std::move(model));
}

}  // namespace posescope
