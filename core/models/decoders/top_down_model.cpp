// The heatmaps' crop and decoding follow VitPoseImageProcessor in transformers, and SimCC's follow MMPose.
#include "models/decoders/top_down_model.h"

#include <algorithm>
#include <cfloat>
#include <opencv2/imgproc.hpp>

#include "base/error.h"
#include "pose/pose_nms.h"
#include "pose/skeleton.h"

namespace posescope {
namespace {

/// Returns the heatmap's peak in cells, refined as in DARK by one Newton iteration on the log of the blurred map.
Keypoint dark_peak(const cv::Mat1f& map) {
  if (!cv::checkRange(map)) return {{NAN, NAN}, NAN};
  double score = 0;
  cv::Point peak;
  cv::minMaxLoc(map, nullptr, &score, nullptr, &peak);
  cv::Mat1f blurred;
  cv::GaussianBlur(map, blurred, {11, 11}, 0.8, 0.8, cv::BORDER_REFLECT);
  const auto at = [&](int x, int y) {
    return std::log(std::clamp<double>(
        blurred(std::clamp(peak.y + y, 0, map.rows - 1), std::clamp(peak.x + x, 0, map.cols - 1)), 0.001, 50));
  };
  const cv::Vec2d slope((at(1, 0) - at(-1, 0)) / 2, (at(0, 1) - at(0, -1)) / 2);
  const double xx = at(1, 0) - 2 * at(0, 0) + at(-1, 0), yy = at(0, 1) - 2 * at(0, 0) + at(0, -1);
  const double xy = (at(1, 1) + at(-1, -1) - 2 * at(0, 0) - xx - yy) / 2;
  const cv::Vec2d correction = cv::Matx22d(xx + FLT_EPSILON, xy, xy, yy + FLT_EPSILON).inv() * slope;
  return {Point(cv::Point2d(peak) - cv::Point2d(correction)), static_cast<float>(score)};
}

class TopDownModel : public PoseModel {
 public:
  TopDownModel(Graph network, const Sampling& sampling, float padding)
      : sampling_(sampling), padding_(padding), input_size_(picture_size(network)) {
    graph = std::move(network);
    skeleton = usual_skeleton(graph.shape(graph.outputs[0])[1]);
    crop_convention = fmt::format("box of aspect {}, times {}", input_size_.aspectRatio(), padding);
  }

  Crop crop_around(const Box& box) const override {
    const auto aspect = static_cast<float>(input_size_.aspectRatio());
    return {centre_of(box),
            cv::Size2f(std::max(box.width, box.height * aspect), std::max(box.height, box.width / aspect)) * padding_};
  }

  void fill_input(const cv::Mat& image, const Crop& crop, const Tensor& input) const override {
    sample(image, crop, sampling_, input.reshaped({3, input_size_.height, input_size_.width}).permuted({1, 2, 0}));
  }

 protected:
  /// A few poorly seen joints say little of the body's size, so then the crop shrinks only slowly.
  Crop crop_from_joints(const Detection& person) const override {
    Crop next = crop_around(body_box(person));
    const bool keeps_size = person.score < start_score && person.crop_convention == crop_convention;
    if (keeps_size && next.size.width < 0.95F * person.crop.size.width) next.size = person.crop.size * 0.95F;
    return next;
  }

  /// These networks put every joint inside the picture. So how far down the body the frame reaches is told from the
  /// head, and an unseen joint below that counts neither for nor against.
  float score_within(const Detection& person, cv::Size frame) const override {
    const Box head = head_box(person);
    if (head.empty() || !partly_clear(person)) return person.score;
    const float room = (static_cast<float>(frame.height) - centre_of(head).y) / head.width;
    float score = person.score;
    for (const auto& [part, head_widths_down] : {std::pair{"shoulder", 1.5F},
                                                 {"elbow", 3.5F},
                                                 {"wrist", 5.0F},
                                                 {"hip", 5.0F},
                                                 {"knee", 8.0F},
                                                 {"ankle", 11.0F}}) {
      for (const std::string side : {"left_", "right_"}) {
        const Keypoint* joint = person.joint(side + part);
        if (joint != nullptr && head_widths_down > room && joint->score < default_confidence)
          score += (start_score - joint->score) / static_cast<float>(scored_joints());
      }
    }
    return score;
  }

  /// Only the body's joints count towards a person's score, since those of the face and hands would outvote them.
  size_t scored_joints() const { return (skeleton->find("face_0") > 0 ? coco_joints() : skeleton->joints).size(); }

  /// Returns a copy of an output, in which a joint that the network is sure of peaks at about 1.
  Tensor in_unit_peaks(const Tensor& output) const {
    Tensor scaled = output.clone();
    const float divisor = peak.value_or(1);
    if (divisor == 1) return scaled;
    for (float& value : std::span(scaled.floats(), scaled.size())) value /= divisor;
    return scaled;
  }

  std::vector<Detection> scored(Detection person) const {
    if (peak.value_or(1) != 1) {
      for (Keypoint& k : person.keypoints) k.score = std::min(k.score, 1.0F);
    }
    const size_t body = scored_joints();
    for (const Keypoint& k : std::span(person.keypoints).first(body))
      person.score += k.score / static_cast<float>(body);
    return {std::move(person)};
  }

  Sampling sampling_;
  float padding_;
  cv::Size input_size_;
};

class HeatmapModel final : public TopDownModel {
 public:
  using TopDownModel::TopDownModel;

 private:
  std::vector<Detection> decode(const Outputs& outputs, const Crop& crop) const override {
    const Tensor heat = in_unit_peaks(outputs.at("heatmaps"));
    const Shape& shape = heat.shape;
    const cv::Size size(static_cast<int>(shape[3]), static_cast<int>(shape[2]));
    const int inset = sampling_.to_last_pixel ? 1 : 0;
    const Point span = cv::Point(std::max(size.width - inset, 1), std::max(size.height - inset, 1));
    Detection person;
    person.heatmaps = {heat.reshaped({shape[1], shape[2], shape[3]}), false, span};
    for (int64_t joint = 0; joint < shape[1]; ++joint) {
      const Keypoint top = dark_peak(cv::Mat1f(size.height, size.width, heat.floats() + joint * size.area()));
      person.keypoints.push_back({crop.to_frame({top.at.x / span.x, top.at.y / span.y}), top.score});
    }
    return scored(std::move(person));
  }
};

class SimccModel final : public TopDownModel {
 public:
  using TopDownModel::TopDownModel;

 private:
  /// `Bins` is one joint's bins along one axis.
  struct Bins {
    std::span<const float> values;

    Bins(const Tensor& all, int64_t joint) : values(all.floats() + joint * all.shape[2], all.shape[2]) {}

    /// Returns the peak's place from 0 to 1, and its height.
    std::pair<float, float> peak() const {
      if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) return {NAN, NAN};
      const auto top = std::ranges::max_element(values);
      return {static_cast<float>(top - values.begin()) / static_cast<float>(values.size()), *top};
    }

    float at_cell(int64_t cell, int64_t cells) const { return std::max(values[cell * values.size() / cells], 0.0F); }
  };

  /// The heatmaps are only for show. They are the product of the two axes, at every fourth pixel.
  std::vector<Detection> decode(const Outputs& outputs, const Crop& crop) const override {
    const int64_t joints = std::ssize(skeleton->joints);
    const cv::Size cells = (input_size_ + cv::Size(3, 3)) / 4;
    Detection person;
    person.heatmaps = {Tensor::zeros(DType::f32, {joints, cells.height, cells.width}), false, cv::Point(cells)};
    float* cell = person.heatmaps.maps.floats();
    std::vector<float> row(cells.width);
    const Tensor all_across = in_unit_peaks(outputs.at("x")), all_down = in_unit_peaks(outputs.at("y"));
    for (int64_t joint = 0; joint < joints; ++joint) {
      const Bins across(all_across, joint), down(all_down, joint);
      const auto [x, x_score] = across.peak();
      const auto [y, y_score] = down.peak();
      person.keypoints.push_back({crop.to_frame({x, y}), (x_score + y_score) / 2});
      for (int u = 0; u < cells.width; ++u) row[u] = across.at_cell(u, cells.width);
      for (int v = 0; v < cells.height; ++v)
        cell = std::ranges::transform(row, cell, [by = down.at_cell(v, cells.height)](float value) {
                 return value * by;
               }).out;
    }
    return scored(std::move(person));
  }
};

}  // namespace

std::shared_ptr<PoseModel> heatmap_model(Graph graph, const Sampling& sampling, float padding) {
  const auto model = std::make_shared<HeatmapModel>(std::move(graph), sampling, padding);
  model->output_names = {"heatmaps"};
  return model;
}

std::shared_ptr<PoseModel> simcc_model(Graph graph, const Sampling& sampling, float padding) {
  const auto model = std::make_shared<SimccModel>(std::move(graph), sampling, padding);
  model->output_names = {"x", "y"};
  return model;
}

}  // namespace posescope
