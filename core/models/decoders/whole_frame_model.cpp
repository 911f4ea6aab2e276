#include "models/decoders/whole_frame_model.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "base/error.h"
#include "pose/pose_nms.h"
#include "pose/skeleton.h"

namespace posescope {
namespace {

constexpr int grey = 114;
constexpr size_t most_people = 300;

/// The box is in the input's pixels.
struct ScoredBox {
  float score;
  Box box;
  int64_t anchor;
};

std::vector<Keypoint> corners(const ScoredBox& hit) { return {{hit.box.tl(), hit.score}, {hit.box.br(), hit.score}}; }

Box box_at(Point centre, Point size) { return {centre - size / 2, centre + size / 2}; }

class WholeFrameModel : public PoseModel {
 public:
  /// Ultralytics puts the picture in the middle, and the others at the top left.
  WholeFrameModel(Graph network, const Sampling& sampling, bool centred)
      : size_(picture_size(network)), sampling_(sampling), centred_(centred) {
    graph = std::move(network);
    skeleton = std::make_shared<Skeleton>(std::vector<std::string>{"top_left", "bottom_right"});
    one_stage = only_boxes = true;
    output_names = {"boxes", "scores"};
    start_score = 0.3F;
  }

  Crop crop_around(const Box& box) const override {
    const cv::Size2f size(size_);
    const float scale = std::min(size.width / box.width, size.height / box.height);
    const auto margin = [&](float room, float used) {
      return centred_ ? std::floor((room - std::round(used * scale)) / 2) : 0;
    };
    const Point corner = box.tl() - Point(margin(size.width, box.width), margin(size.height, box.height)) / scale;
    return {corner + Point(size) / (2 * scale), size / scale};
  }

  /// Letterboxes the picture with OpenCV's resizing and each maker's rounding, which are what the networks were trained
  /// on.
  void fill_input(const cv::Mat& image, const Crop& crop, const Tensor& input) const override {
    const Point corner = crop.to_frame({0, 0});
    const float scale = static_cast<float>(size_.width) / crop.size.width;
    const cv::Rect seen = cv::Rect(cv::Point(corner), cv::Point(crop.to_frame({1, 1}))) & cv::Rect({}, image.size());
    const auto scaled = [&](int length) {
      return static_cast<int>(static_cast<float>(length) * scale + (centred_ ? 0.5F : 1e-3F));
    };
    const cv::Rect place =
        cv::Rect(cv::Point((Point(seen.tl()) - corner) * scale), cv::Size(scaled(seen.width), scaled(seen.height))) &
        cv::Rect({}, size_);
    cv::Mat picture(size_, CV_8UC3, cv::Scalar::all(grey));
    if (!place.empty()) cv::resize(image(seen), picture(place), place.size(), 0, 0, cv::INTER_LINEAR);
    std::array<cv::Mat, 3> planes;
    cv::split(picture, planes.data());
    // The planes are made where the network wants them, unless it wants them interleaved.
    const bool interleaved = has_channels_last(input.shape);
    std::array<cv::Mat, 3> channels;
    for (int64_t colour = 0; colour < 3; ++colour) {
      const int64_t channel = sampling_.bgr ? 2 - colour : colour;
      if (!interleaved) channels[channel] = cv::Mat(size_, CV_32F, input.floats() + channel * size_.area());
      planes[2 - colour].convertTo(channels[channel], CV_32F, sampling_.scale[colour], sampling_.offset[colour]);
    }
    if (interleaved) cv::merge(channels.data(), 3, cv::Mat(size_, CV_32FC3, input.floats()));
  }

 protected:
  const Shape& output_shape(size_t index = 0) const { return graph.shape(graph.outputs[index]); }

  void expect(bool fits, std::string_view what) const {
    if (!fits) fail("expected {}, but the network gives shape {}", what, to_string(output_shape()));
  }

  const cv::Size size_;
  float nms_iou_ = 0.6F;  // NMS drops a box whose IoU with a better one is higher than this.

 private:
  virtual std::vector<ScoredBox> hits(const Outputs& outputs, float least_score) const = 0;

  virtual std::vector<Keypoint> joints(const Outputs&, const ScoredBox& hit) const { return corners(hit); }

  std::vector<Detection> decode(const Outputs& outputs, const Crop& crop) const override {
    return people_from(outputs, crop, keep_score);
  }

  std::vector<Detection> decode_all(const Outputs& outputs, const Crop& crop) const override {
    return people_from(outputs, crop, 0.001F);  // Ultralytics' validation takes this threshold.
  }

  std::vector<Detection> people_from(const Outputs& outputs, const Crop& crop, float least_score) const {
    std::vector<ScoredBox> all = hits(outputs, least_score), kept;
    std::ranges::stable_sort(all, std::greater(), &ScoredBox::score);
    std::vector<Detection> people;
    for (const ScoredBox& hit : all) {
      if (kept.size() == most_people) break;
      const auto covers = [&](const ScoredBox& better) { return iou(better.box, hit.box) > nms_iou_; };
      if (!std::isfinite(hit.box.area()) || hit.box.empty() || std::ranges::any_of(kept, covers)) continue;
      kept.push_back(hit);
      people.push_back({{.score = hit.score, .keypoints = joints(outputs, hit)}});
      for (Keypoint& k : people.back().keypoints)
        k.at = crop.to_frame({k.at.x / static_cast<float>(size_.width), k.at.y / static_cast<float>(size_.height)});
    }
    return people;
  }

  Sampling sampling_;
  bool centred_;
};

class Yolo final : public WholeFrameModel {
 public:
  Yolo(Graph network, const Sampling& sampling, const YoloLayout& layout)
      : WholeFrameModel(std::move(network), sampling, true), layout_(layout) {
    const Shape& shape = output_shape();
    const char* wanted = "Ultralytics' [1, 4 + classes + joints' numbers, anchors]";
    expect(shape.size() == 3 && shape[0] == 1, wanted);
    anchors_first_ = is_anchor_count(shape[1], size_) && !is_anchor_count(shape[2], size_);
    anchors_ = shape[anchors_first_ ? 1 : 2];
    rows_ = shape[anchors_first_ ? 2 : 1];
    first_joint_ = rows_ - layout.joints * layout.fields;
    expect(first_joint_ > 4 && (is_anchor_count(anchors_, size_) || anchors_ > 1000), wanted);
    if (layout.end_to_end) nms_iou_ = 1;
    if (layout.joints == 0 || layout.as_detector) return;
    skeleton = usual_skeleton(layout.joints);
    only_boxes = false;
    if (!layout.end_to_end) nms_iou_ = 0.7F;  // These are Ultralytics' defaults.
    start_score = 0.25F;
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
  std::vector<ScoredBox> hits(const Outputs& outputs, float least_score) const override {
    std::vector<ScoredBox> found;
    const Tensor& output = outputs.at("boxes");
    for (int64_t i = 0; i < anchors_; ++i) {
      float score = at(output, 4, i);
      for (int64_t row = 5; row < first_joint_ && layout_.joints > 0; ++row)
        score = std::max(score, at(output, row, i));
      if (!(score >= least_score)) continue;
      const Point first = point_at(output, 0, i, layout_.boxes_in_fractions),
                  second = point_at(output, 2, i, layout_.boxes_in_fractions);
      found.push_back({score, layout_.corners ? Box(first, second) : box_at(first, second), i});
    }
    return found;
  }

  std::vector<Keypoint> joints(const Outputs& outputs, const ScoredBox& hit) const override {
    if (only_boxes) return corners(hit);
    std::vector<Keypoint> all;
    const Tensor& output = outputs.at("boxes");
    for (int64_t row = first_joint_; row < rows_; row += layout_.fields) {
      all.push_back({point_at(output, row, hit.anchor, layout_.joints_in_fractions),
                     layout_.fields == 3 ? at(output, row + 2, hit.anchor) : hit.score});
    }
    return all;
  }

  YoloLayout layout_;
  bool anchors_first_;
  int64_t anchors_, rows_, first_joint_;
};

class Yolox final : public WholeFrameModel {
 public:
  Yolox(Graph network, const Sampling& sampling) : WholeFrameModel(std::move(network), sampling, false) {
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

class Corners final : public WholeFrameModel {
 public:
  Corners(Graph network, const Sampling& sampling) : WholeFrameModel(std::move(network), sampling, false) {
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

bool is_anchor_count(int64_t anchors, cv::Size input) {
  // The usual head has strides of 8 to 32. The P2 models add 4, and the P6 models 64.
  for (const auto& [finest, coarsest] : {std::pair{8, 32}, {4, 32}, {8, 64}}) {
    int64_t total = 0;
    for (int stride = finest; stride <= coarsest; stride *= 2)
      total += int64_t{(input.width + stride - 1) / stride} * ((input.height + stride - 1) / stride);
    if (total == anchors) return true;
  }
  return false;
}

std::shared_ptr<PoseModel> yolo_model(Graph graph, const Sampling& sampling, const YoloLayout& layout) {
  return std::make_shared<Yolo>(std::move(graph), sampling, layout);
}

std::shared_ptr<PoseModel> yolox_model(Graph graph, const Sampling& sampling) {
  return std::make_shared<Yolox>(std::move(graph), sampling);
}

std::shared_ptr<PoseModel> corners_model(Graph graph, const Sampling& sampling) {
  return std::make_shared<Corners>(std::move(graph), sampling);
}

}  // namespace posescope
