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
    skeleton = std::make_shared<Skeleton>(Skeleton{{"top_left", "bottom_right"}});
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
    for (int64_t colour = 0; colour < 3; ++colour) {
      float* plane = input.floats() + (sampling_.bgr ? 2 - colour : colour) * size_.area();
      planes[2 - colour].convertTo(cv::Mat(size_, CV_32F, plane), CV_32F, sampling_.scale[colour],
                                   sampling_.offset[colour]);
    }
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
  Yolo(Graph network, const Sampling& sampling, int64_t joints, int64_t fields)
      : WholeFrameModel(std::move(network), sampling, true), fields_(fields) {
    const Shape& shape = output_shape();
    expect(shape.size() == 3 && shape[1] > 4 + joints * fields,
           "Ultralytics' [1, 4 + classes + joints' numbers, anchors]");
    anchors_ = shape[2];
    first_joint_ = shape[1] - joints * fields;
    if (joints == 0) return;
    skeleton = usual_skeleton(joints);
    only_boxes = false;
    nms_iou_ = 0.7F;  // These are Ultralytics' defaults.
    start_score = 0.25F;
  }

 private:
  /// Every class of a pose model has the joints. A detector's first class is people.
  std::vector<ScoredBox> hits(const Outputs& outputs, float least_score) const override {
    std::vector<ScoredBox> found;
    const float* rows = outputs.at("boxes").floats();
    for (int64_t i = 0; i < anchors_; ++i) {
      const auto at = [&](int64_t row) { return rows[row * anchors_ + i]; };
      float score = at(4);
      for (int64_t row = 5; row < first_joint_ && !only_boxes; ++row) score = std::max(score, at(row));
      if (score >= least_score) found.push_back({score, box_at({at(0), at(1)}, {at(2), at(3)}), i});
    }
    return found;
  }

  std::vector<Keypoint> joints(const Outputs& outputs, const ScoredBox& hit) const override {
    if (only_boxes) return corners(hit);
    std::vector<Keypoint> all;
    const float* column = outputs.at("boxes").floats() + hit.anchor;
    for (int64_t row = first_joint_; row < output_shape()[1]; row += fields_) {
      const float* joint = column + row * anchors_;
      all.push_back({{joint[0], joint[anchors_]}, fields_ == 3 ? joint[2 * anchors_] : hit.score});
    }
    return all;
  }

  int64_t fields_, anchors_, first_joint_;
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

std::shared_ptr<PoseModel> yolo_model(Graph graph, const Sampling& sampling, int64_t joints, int64_t fields) {
  return std::make_shared<Yolo>(std::move(graph), sampling, joints, fields);
}

std::shared_ptr<PoseModel> yolox_model(Graph graph, const Sampling& sampling) {
  return std::make_shared<Yolox>(std::move(graph), sampling);
}

std::shared_ptr<PoseModel> corners_model(Graph graph, const Sampling& sampling) {
  return std::make_shared<Corners>(std::move(graph), sampling);
}

}  // namespace posescope
