// The heatmaps' crop and decoding follow VitPoseImageProcessor in transformers, and SimCC's follow MMPose.
#include "models/decoders/top_down_model.h"

#include <algorithm>
#include <cfloat>
#include <numbers>
#include <opencv2/imgproc.hpp>

#include "base/error.h"
#include "pose/pose_nms.h"
#include "pose/skeleton.h"

namespace posescope {
namespace {

/// A network that was trained towards peaks of 1 stays well under this. RTMW's 384×288 files were trained towards 10.
constexpr float highest_unit_peak = 2;
/// Such a network gives about this much for the best joints of someone in plain view.
constexpr float usual_sure_score = 0.9F;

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

/// Returns the angle of a crop in which the person stands, or nothing if their trunk is not seen. These networks were
/// trained on leans of up to 45°, so the crop begins to turn there, and has caught up at 90°.
std::optional<float> standing_angle(const Pose& person) {
  const Torso torso(person);
  if (!torso.neck || !torso.pelvis) return std::nullopt;
  // Someone who bends over still stands on their legs.
  std::vector<Point> lower;
  for (const Pair pair : {Pair::hips, Pair::knees, Pair::ankles}) {
    for (const Side side : both_sides) {
      if (const std::optional<Point> at = person.seen(joint_of(pair, side))) lower.push_back(*at);
    }
  }
  const cv::Scalar base = cv::mean(lower);
  const float lean = upright_angle(*torso.neck - Point(cv::Point2d(base[0], base[1])));
  constexpr float known_lean = std::numbers::pi_v<float> / 4;
  return std::copysign(std::clamp(2 * (std::abs(lean) - known_lean), 0.0F, std::abs(lean)), lean);
}

class TopDownModel : public PoseModel {
 public:
  TopDownModel(Graph network, const TopDownSettings& settings, int64_t joints)
      : sampling_(settings.sampling),
        padding_(settings.padding),
        peak_(settings.peak),
        input_size_(picture_size(network)) {
    graph = std::move(network);
    skeleton = usual_skeleton(joints);
    crop_convention = fmt::format("box of aspect {}, times {}", input_size_.aspectRatio(), padding_);
  }

  Crop crop_around(const Box& box) const override {
    const auto aspect = static_cast<float>(input_size_.aspectRatio());
    return {centre_of(box),
            cv::Size2f(std::max(box.width, box.height * aspect), std::max(box.height, box.width / aspect)) * padding_};
  }

  void fill_input(const cv::Mat& image, const Crop& crop, const Tensor& input) const override {
    sample(image, crop, sampling_, as_pixels(input));
  }

  /// The third best joint tells the peak, since one or two may be wild.
  ModelSettings measure(std::span<const Tensor> outputs, const Crop& crop) const override {
    const Detection person = read(outputs, crop).at(0);
    std::vector<float> scores;
    for (const Keypoint& joint : person.keypoints) scores.push_back(std::isfinite(joint.score) ? joint.score : 0);
    std::ranges::sort(scores, std::greater());
    const float sure = scores.at(std::min<size_t>(2, scores.size() / 2));
    if (sure <= highest_unit_peak) return {};
    return {{"peak", fmt::format("{:.4g}", sure / usual_sure_score)}};
  }

 protected:
  /// A few poorly seen joints say little of the body's size or lean, so then the crop keeps its angle and shrinks
  /// slowly.
  Crop crop_from_joints(const Detection& person) const override {
    const bool in_doubt = person.score < start_score && person.crop_convention == crop_convention;
    const float angle = in_doubt ? person.crop.angle : standing_angle(person).value_or(person.crop.angle);
    Pose upright{.keypoints = person.keypoints, .skeleton = person.skeleton};
    for (Keypoint& joint : upright.keypoints) joint.at = rotated(joint.at, -angle);
    upright.box = box_around(upright.keypoints);
    Crop next = crop_around(body_box(upright));
    next.centre = rotated(next.centre, angle);
    next.angle = angle;
    if (in_doubt && next.size.width < 0.95F * person.crop.size.width) next.size = person.crop.size * 0.95F;
    return next;
  }

  /// These networks put every joint inside the picture. So how far down the body the frame reaches is told from the
  /// head, and an unseen joint below that counts neither for nor against.
  float score_within(const Detection& person, cv::Size frame) const override {
    const Box head = head_box(person);
    if (head.empty() || !partly_clear(person)) return person.score;
    const float room = (static_cast<float>(frame.height) - centre_of(head).y) / head.width;
    float score = person.score;
    for (const auto& [pair, head_widths_down] : {std::pair{Pair::shoulders, 1.5F},
                                                 {Pair::elbows, 3.5F},
                                                 {Pair::wrists, 5.0F},
                                                 {Pair::hips, 5.0F},
                                                 {Pair::knees, 8.0F},
                                                 {Pair::ankles, 11.0F}}) {
      for (const Side side : both_sides) {
        const Keypoint* joint = person.joint(joint_of(pair, side));
        if (joint != nullptr && head_widths_down > room && joint->score < default_confidence)
          score += (start_score - joint->score) / static_cast<float>(scored_joints());
      }
    }
    return score;
  }

  /// Only the body's joints count towards a person's score, since those of the face and hands would outvote them.
  size_t scored_joints() const { return skeleton->find("face_0") > 0 ? coco_count : skeleton->joints.size(); }

  /// Returns a copy of an output, in which a joint that the network is sure of peaks at about 1.
  Tensor in_unit_peaks(const Tensor& output) const {
    Tensor scaled = output.clone();
    if (peak_ == 1) return scaled;
    for (float& value : std::span(scaled.floats(), scaled.size())) value /= peak_;
    return scaled;
  }

  std::vector<Detection> scored(Detection person) const {
    if (peak_ != 1) {
      for (Keypoint& k : person.keypoints) k.score = std::min(k.score, 1.0F);
    }
    const size_t body = scored_joints();
    for (const Keypoint& k : std::span(person.keypoints).first(body))
      person.score += k.score / static_cast<float>(body);
    return {std::move(person)};
  }

  Sampling sampling_;
  float padding_, peak_;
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

class MoveNet final : public TopDownModel {
 public:
  using TopDownModel::TopDownModel;

 private:
  /// The likeliest centre gives a guess at each joint, which chooses between the peaks of that joint's heatmap. Offsets
  /// are in cells, with y first.
  std::vector<Detection> decode(const Outputs& outputs, const Crop& crop) const override {
    const cv::Size grid = input_size_ / 4;
    const int64_t joints = std::ssize(skeleton->joints);
    const Tensor heat = in_unit_peaks(outputs.at("heatmaps"));
    const auto place = [&](int64_t cell, const char* head, int64_t joint) {
      const float* offset = outputs.at(head).floats() + 2 * (cell * joints + joint);
      return Point(cv::Point(static_cast<int>(cell % grid.width), static_cast<int>(cell / grid.width))) +
             Point(offset[1], offset[0]);
    };
    const float* centres = outputs.at("centres").floats();
    const int64_t centre = std::max_element(centres, centres + grid.area()) - centres;

    Detection person;
    person.heatmaps = {heat.reshaped({grid.height, grid.width, joints}).permuted({2, 0, 1}), false, cv::Point(grid)};
    for (int64_t joint = 0; joint < joints; ++joint) {
      const Point guess = place(centre, "regression", joint);
      int64_t best = 0;
      float most = 0;
      for (int cell = 0; cell < grid.area(); ++cell) {
        const Point away = Point(cv::Point(cell % grid.width, cell / grid.width)) - guess;
        const float weighted = heat.floats()[cell * joints + joint] / (std::sqrt(away.dot(away)) + 1.8F);
        if (weighted > most) std::tie(best, most) = std::pair(cell, weighted);
      }
      const Point at = place(best, "offsets", joint), span = person.heatmaps.span;
      person.keypoints.push_back({crop.to_frame({at.x / span.x, at.y / span.y}), heat.floats()[best * joints + joint]});
    }
    return scored(std::move(person));
  }
};

}  // namespace

std::shared_ptr<PoseModel> heatmap_model(Graph graph, const TopDownSettings& settings) {
  const int64_t joints = graph.shape(graph.outputs[0])[1];
  const auto model = std::make_shared<HeatmapModel>(std::move(graph), settings, joints);
  model->output_names = {"heatmaps"};
  return model;
}

std::shared_ptr<PoseModel> simcc_model(Graph graph, const TopDownSettings& settings) {
  const int64_t joints = graph.shape(graph.outputs[0])[1];
  const auto model = std::make_shared<SimccModel>(std::move(graph), settings, joints);
  model->output_names = {"x", "y"};
  return model;
}

std::shared_ptr<PoseModel> movenet_model(Graph graph, const TopDownSettings& settings) {
  const int64_t joints = count(graph.shape(graph.outputs[1])) / count(graph.shape(graph.outputs[0]));
  const auto model = std::make_shared<MoveNet>(std::move(graph), settings, joints);
  model->output_names = {"centres", "heatmaps", "regression", "offsets"};
  return model;
}

}  // namespace posescope
