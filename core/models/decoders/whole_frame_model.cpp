#include "models/decoders/whole_frame_model.h"

#include <algorithm>

#include "base/error.h"

namespace posescope {
namespace {

Box box_at(Point centre, Point size) { return {centre - size / 2, centre + size / 2}; }

/// Returns the grids that hold so many anchors, the finest first, or none.
std::vector<cv::Size> anchor_grids(int64_t anchors, cv::Size input) {
  // The usual head has strides of 8 to 32. The P2 models add 4, and the P6 models 64.
  for (const auto& [finest, coarsest] : {std::pair{8, 32}, {4, 32}, {8, 64}}) {
    std::vector<cv::Size> grids;
    int64_t total = 0;
    for (int stride = finest; stride <= coarsest; stride *= 2) {
      grids.emplace_back((input.width + stride - 1) / stride, (input.height + stride - 1) / stride);
      total += int64_t{grids.back().width} * grids.back().height;
    }
    if (total == anchors) return grids;
  }
  return {};
}

/// A model that finds everybody's box, and gives joints for each.
class OneStageModel : public PoseModel {
 public:
  using ReadJoints = std::function<std::vector<Keypoint>(const Outputs&, const ScoredBox&, const Crop&)>;

  OneStageModel(std::shared_ptr<const BoxModel> finder, std::shared_ptr<const Skeleton> joints, ReadJoints read_joints)
      : finder_(std::move(finder)), read_joints_(std::move(read_joints)) {
    skeleton = std::move(joints);
    Model::operator=(*finder_);
    one_stage = true;
  }

  Crop crop_around(const Box& box) const override { return finder_->crop_around(box); }
  void fill_input(const cv::Mat& image, const Crop& crop, const Tensor& input) const override {
    finder_->fill_input(image, crop, input);
  }
  ModelSettings measure(std::span<const Tensor> outputs, const Crop& crop) const override {
    return finder_->measure(outputs, crop);
  }
  void keep_meaningful(std::span<const Tensor> outputs) const override { finder_->keep_meaningful(outputs); }
  Heatmaps score_map(std::span<const Tensor> outputs) const override { return finder_->score_map(outputs); }

 private:
  std::vector<Detection> decode(const Outputs& outputs, const Crop& crop) const override {
    return decode_from(outputs, crop, keep_score);
  }

  std::vector<Detection> decode_from(const Outputs& outputs, const Crop& crop, float least_score) const override {
    std::vector<Detection> people;
    for (const ScoredBox& hit : finder_->boxes(outputs, crop, least_score))
      people.push_back({{.score = hit.score, .keypoints = read_joints_(outputs, hit, crop)}});
    return people;
  }

  std::shared_ptr<const BoxModel> finder_;
  ReadJoints read_joints_;
};

class Yolo final : public BoxModel {
 public:
  Yolo(Graph network, const Sampling& sampling, const YoloLayout& layout)
      : BoxModel(std::move(network), sampling, true), layout_(layout) {
    const Shape& shape = output_shape();
    const char* wanted = "Ultralytics' [1, 4 + classes + joints' numbers, anchors]";
    expect(shape.size() == 3 && shape[0] == 1, wanted);
    anchors_first_ = is_anchor_count(shape[1], size_) && !is_anchor_count(shape[2], size_);
    anchors_ = shape[anchors_first_ ? 1 : 2];
    rows_ = shape[anchors_first_ ? 2 : 1];
    first_joint_ = rows_ - layout.joints * layout.fields;
    expect(first_joint_ > 4 && (is_anchor_count(anchors_, size_) || anchors_ > 1000), wanted);
    if (layout.end_to_end) nms_iou = 1;
  }

  std::vector<Keypoint> joints(const Outputs& outputs, const ScoredBox& hit, const Crop& crop) const {
    const Tensor& output = outputs.at("boxes");
    std::vector<Keypoint> all;
    for (int64_t row = first_joint_; row < rows_; row += layout_.fields) {
      const Point place = to_frame(point_at(output, row, hit.anchor, layout_.joints_in_fractions), crop);
      all.push_back({place, layout_.fields == 3 ? at(output, row + 2, hit.anchor) : hit.score});
    }
    return all;
  }

  /// Each cell of the finest grid takes the best of the anchors over it.
  Heatmaps score_map(std::span<const Tensor> outputs) const override {
    const std::vector<cv::Size> grids = anchor_grids(anchors_, size_);
    if (grids.empty()) return {};
    const Tensor map = Tensor::zeros(DType::f32, {1, grids[0].height, grids[0].width});
    int64_t first = 0;
    for (int level = 0; level < std::ssize(grids); first += grids[level++].area()) {
      float* cell = map.floats();
      for (int64_t y = 0; y < grids[0].height; ++y) {
        for (int64_t x = 0; x < grids[0].width; ++x, ++cell)
          *cell = std::max(*cell, score_of(outputs[0], first + (y >> level) * grids[level].width + (x >> level)));
      }
    }
    return {map, false, cv::Point(grids[0])};
  }

  /// Anchors lie all over the input, so in pixels some coordinates are large whatever the picture shows.
  ModelSettings measure(std::span<const Tensor> outputs, const Crop&) const override {
    const auto unit_of = [&](int64_t row) {
      float largest = 0;
      for (int64_t i = 0; i < anchors_; ++i) largest = std::max(largest, at(outputs[0], row, i));
      return std::string(largest < 4 ? "fraction" : "pixels");
    };
    const std::string boxes = unit_of(0), joints = layout_.joints > 0 ? unit_of(first_joint_) : boxes;
    if (boxes == "pixels" && joints == "pixels") return {};
    return {{"unit", boxes == joints ? boxes : boxes + "/" + joints}};
  }

 private:
  float at(const Tensor& output, int64_t row, int64_t anchor) const {
    return output.floats()[anchors_first_ ? anchor * rows_ + row : row * anchors_ + anchor];
  }

  Point point_at(const Tensor& output, int64_t row, int64_t anchor, bool in_fractions) const {
    const Point unit = in_fractions ? Point(cv::Point(size_)) : Point(1, 1);
    return {at(output, row, anchor) * unit.x, at(output, row + 1, anchor) * unit.y};
  }

  /// Every class of a pose model has the joints. A detector's first class is people.
  float score_of(const Tensor& output, int64_t anchor) const {
    float score = at(output, 4, anchor);
    for (int64_t row = 5; row < first_joint_ && layout_.joints > 0; ++row)
      score = std::max(score, at(output, row, anchor));
    return score;
  }

  std::vector<ScoredBox> hits(const Outputs& outputs, float least_score) const override {
    std::vector<ScoredBox> found;
    const Tensor& output = outputs.at("boxes");
    for (int64_t i = 0; i < anchors_; ++i) {
      const float score = score_of(output, i);
      if (!(score >= least_score)) continue;
      const Point first = point_at(output, 0, i, layout_.boxes_in_fractions),
                  second = point_at(output, 2, i, layout_.boxes_in_fractions);
      found.push_back({score, layout_.corners ? Box(first, second) : box_at(first, second), i});
    }
    return found;
  }

  YoloLayout layout_;
  bool anchors_first_;
  int64_t anchors_, rows_, first_joint_;
};

class DetectorOnTrial final : public OneStageModel {
 public:
  using OneStageModel::OneStageModel;

  void require_joints() const override {
    fail("{} finds people but not their joints, so choose it as the detector, not as the model", name);
  }
};

class Yolox final : public BoxModel {
 public:
  Yolox(Graph network, const Sampling& sampling) : BoxModel(std::move(network), sampling, false) {
    int64_t anchors = 0;
    for (const int stride : strides) anchors += (size_ / stride).area();
    const Shape& shape = output_shape();
    expect(shape.size() == 3 && shape[1] == anchors && shape[2] > 5,
           fmt::format("YOLOX's [1, {}, 5 + classes]", anchors));
  }

  /// YOLOX learns an anchor's box and classes only where there is an object. Elsewhere they are noise, which float16
  /// moves a lot. So they count as much as the anchor's objectness.
  void keep_meaningful(std::span<const Tensor> outputs) const override {
    const int64_t fields = output_shape()[2];
    for (float *row = outputs[0].floats(), *end = row + outputs[0].size(); row < end; row += fields) {
      for (int64_t i = 0; i < fields; ++i) row[i] *= i == 4 ? 1 : row[4];
    }
  }

 private:
  static constexpr std::array strides{8, 16, 32};

  std::vector<ScoredBox> hits(const Outputs& outputs, float least_score) const override {
    std::vector<ScoredBox> found;
    const float* row = outputs.at("boxes").floats();
    for (const int stride : strides) {
      const cv::Size grid = size_ / stride;
      for (int i = 0; i < grid.area(); ++i, row += output_shape()[2]) {
        if (!(row[4] * row[5] >= least_score)) continue;
        const Point cell = cv::Point(i % grid.width, i / grid.width), size(std::exp(row[2]), std::exp(row[3]));
        found.push_back({row[4] * row[5], box_at((cell + Point(row[0], row[1])) * stride, size * stride)});
      }
    }
    return found;
  }
};

class Corners final : public BoxModel {
 public:
  Corners(Graph network, const Sampling& sampling) : BoxModel(std::move(network), sampling, false) {
    const Shape &boxes = output_shape(0), &scores = output_shape(1);
    expect(boxes.size() == 3 && boxes[2] == 4 && scores.size() == 3 && scores[1] == boxes[1],
           "boxes [1, anchors, 4] and scores [1, anchors, classes] before the suppression");
  }

 private:
  std::vector<ScoredBox> hits(const Outputs& outputs, float least_score) const override {
    std::vector<ScoredBox> found;
    const Tensor &boxes = outputs.at("boxes"), &scores = outputs.at("scores");
    for (int64_t i = 0; i < boxes.shape[1]; ++i) {
      const float score = scores.floats()[i * scores.shape[2]], *box = boxes.floats() + 4 * i;
      if (score >= least_score) found.push_back({score, {Point(box[0], box[1]), Point(box[2], box[3])}});
    }
    return found;
  }
};

}  // namespace

bool is_anchor_count(int64_t anchors, cv::Size input) { return !anchor_grids(anchors, input).empty(); }

std::shared_ptr<Model> yolo_model(Graph graph, const Sampling& sampling, const YoloLayout& layout) {
  auto yolo = std::make_shared<Yolo>(std::move(graph), sampling, layout);
  if (layout.joints == 0 || layout.as_detector) return yolo;
  if (!layout.end_to_end) yolo->nms_iou = 0.7F;  // Both are Ultralytics' defaults.
  yolo->start_score = 0.25F;
  return std::make_shared<OneStageModel>(yolo, usual_skeleton(layout.joints), std::bind_front(&Yolo::joints, yolo));
}

std::shared_ptr<PoseModel> detector_on_trial(std::shared_ptr<const BoxModel> finder) {
  const auto corners = [](const Model::Outputs&, const ScoredBox& hit, const Crop&) {
    return std::vector<Keypoint>{{hit.box.tl(), hit.score}, {hit.box.br(), hit.score}};
  };
  return std::make_shared<DetectorOnTrial>(std::move(finder), named_skeleton("none", 2), corners);
}

std::shared_ptr<Model> yolox_model(Graph graph, const Sampling& sampling) {
  return std::make_shared<Yolox>(std::move(graph), sampling);
}

std::shared_ptr<Model> corners_model(Graph graph, const Sampling& sampling) {
  return std::make_shared<Corners>(std::move(graph), sampling);
}

}  // namespace posescope
