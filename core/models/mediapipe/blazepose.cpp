#include "models/mediapipe/blazepose.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "graph/rewrites.h"
#include "models/mediapipe/outline.h"
#include "pose/sampling.h"

namespace posescope {
namespace {

constexpr int side = 256, cells = 64, points = 39, body_points = 33, fields = 5;

const std::shared_ptr<const Skeleton>& blazepose_skeleton() {
  static const auto skeleton = [] {
    std::vector<std::string> names = split(
        "nose left_eye_inner left_eye left_eye_outer right_eye_inner right_eye right_eye_outer left_ear right_ear "
        "mouth_left mouth_right",
        ' ');
    for (const std::string& pair : split("shoulder elbow wrist pinky index thumb hip knee ankle heel foot_index", ' '))
      names.insert(names.end(), {"left_" + pair, "right_" + pair});
    Skeleton::Edges edges{{0, 1}, {1, 2}, {2, 3}, {3, 7}, {0, 4}, {4, 5}, {5, 6}, {6, 8}, {9, 10}, {11, 12}, {23, 24}};
    const Skeleton::Edges on_the_left{{11, 13}, {13, 15}, {15, 17}, {15, 19}, {15, 21}, {17, 19},
                                      {11, 23}, {23, 25}, {25, 27}, {27, 29}, {29, 31}, {27, 31}};
    for (const auto& [a, b] : on_the_left) edges.insert(edges.end(), {{a, b}, {a + 1, b + 1}});
    return std::make_shared<const Skeleton>(names, edges);
  }();
  return skeleton;
}

float sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

/// Returns the heatmap's centroid near a point, if the heatmap is sure there.
Point refined(Point unit, const Heatmaps& heatmaps, int joint) {
  if (!(unit.x >= 0 && unit.x < 1 && unit.y >= 0 && unit.y < 1)) return unit;
  const int column = static_cast<int>(unit.x * cells), row = static_cast<int>(unit.y * cells);
  Point sum;
  float total = 0, peak = 0;
  for (int y = std::max(0, row - 3); y <= std::min(cells - 1, row + 3); ++y) {
    for (int x = std::max(0, column - 3); x <= std::min(cells - 1, column + 3); ++x) {
      const float weight = sigmoid(heatmaps.raw(joint, y, x));
      sum += Point(static_cast<float>(x), static_cast<float>(y)) * weight;
      total += weight;
      peak = std::max(peak, weight);
    }
  }
  return peak >= 0.5F ? sum / (total * cells) : unit;
}

class BlazePose final : public PoseModel {
 public:
  explicit BlazePose(const Graph& network) : network_(network) {
    const auto output = [&](const Shape& shape) { return blazepose_output(network, shape); };
    graph =
        with_outputs(network, {output(blazepose_landmarks_shape), output({1, 1}), output({1, cells, cells, points})});
    if (graph.inputs.size() != 1 || graph.shape(graph.inputs[0]) != Shape{1, side, side, 3})
      fail("this is not a BlazePose landmark network: its input is not [1, 256, 256, 3]");
    skeleton = blazepose_skeleton();
    output_names = {"landmarks", "presence", "heatmaps"};
    crop_convention = blazepose;
    places_own_crop = true;
    blends_neighbours = true;
    optional_parts = {.world = true, .mask = true};
  }

  void add_part_outputs() override {
    std::vector<ValueId> outputs = graph.outputs;
    const auto add = [&](const char* output_name, const Shape& shape) {
      outputs.push_back(blazepose_output(network_, shape));
      output_names.emplace_back(output_name);
    };

    if (parts.world) add("world", {1, int64_t{points} * 3});
    if (parts.mask) add("mask", {1, side, side, 1});
    graph = with_outputs(network_, outputs);
  }

  Crop crop_around(const Box& box) const override {
    return {centre_of(box), cv::Size2f(1.35F, 1.35F) * std::max(box.width, box.height)};
  }

  void fill_input(const cv::Mat& image, const Crop& crop, const Tensor& input) const override {
    constexpr float unit = 1.0F / 255;
    sample(image, crop, {.repeat_edges = true, .scale = {unit, unit, unit}, .offset = {}},
           input.reshaped({side, side, 3}));
  }

 private:
  /// The presence output alone would keep tracking a table, so it is multiplied by the mean heatmap peak of COCO's
  /// joints. A joint outside the frame has no peak, and counts neither for nor against.
  float score_within(const Detection& person, cv::Size frame) const override {
    std::array<float, points> peaks{};
    peaks.fill(-INFINITY);
    const float* cell = person.heatmaps.maps.floats();  // The heatmaps still have their channels last.
    for (int place = 0; place < cells * cells; ++place, cell += points) {
      // A count of 32 vectorizes, and takes in all of COCO's joints.
      for (int i = 0; i < 32; ++i) peaks[i] = std::max(peaks[i], cell[i]);
    }
    float sum = 0;
    for (size_t i = 0; i < coco_count; ++i) {
      const int joint = skeleton->find(static_cast<Joint>(i));
      sum += inside(person.keypoints[joint].at, frame) ? sigmoid(peaks[joint]) : start_score;
    }
    return person.score * sum / coco_count;
  }

  Crop crop_from_joints(const Detection& person) const override {
    const Torso torso(person, -INFINITY);
    if (!torso.neck || !torso.pelvis) return crop_around(person.box);
    const Point hips = *torso.pelvis, spine = *torso.neck - hips;
    double radius = 1.6 * cv::norm(spine);
    for (const Keypoint& k : person.keypoints)
      radius = std::max(radius, k.score >= default_confidence ? 1.1 * cv::norm(k.at - hips) : 0);
    return cv::norm(spine) > 1 ? body_crop(hips, hips + spine * (radius / cv::norm(spine))) : crop_around(person.box);
  }

  std::vector<Detection> decode(const Outputs& outputs, const Crop& crop) const override {
    const Tensor &heat = outputs.at("heatmaps"), &landmarks = outputs.at("landmarks");
    const Heatmaps all{heat.clone().reshaped({cells, cells, points}).permuted({2, 0, 1}), true, {cells, cells}};
    Detection person;
    person.score = *outputs.at("presence").floats();
    for (int i = 0; i < body_points + 2; ++i) {
      const float* point = landmarks.floats() + int64_t{i} * fields;
      person.keypoints.push_back(
          {crop.to_frame(refined({point[0] / side, point[1] / side}, all, i)), sigmoid(point[3])});
    }
    person.next_crop = body_crop(person.keypoints[body_points].at, person.keypoints[body_points + 1].at);
    person.keypoints.resize(body_points);
    person.heatmaps = {all.maps.slice(0, 0, body_points), true, all.span};
    for (int64_t i = 0; parts.world && i < body_points; ++i) {
      const float* point = outputs.at("world").floats() + 3 * i;
      const Point level = rotated({point[0], point[1]}, crop.angle);
      person.world.emplace_back(level.x, level.y, point[2]);
    }
    if (parts.mask) person.mask = outline_of(cv::Mat1f(side, side, outputs.at("mask").floats()), crop);
    return {person};
  }

  Graph network_;
};

}  // namespace

Crop body_crop(Point hips, Point top) {
  const Point up = top - hips;
  return {hips, cv::Size2f(2.5F, 2.5F) * static_cast<float>(cv::norm(up)), upright_angle(up)};
}

ValueId blazepose_output(const Graph& network, const Shape& shape) {
  const auto found = std::ranges::find(network.outputs, shape, [&](ValueId id) { return network.shape(id); });
  if (found == network.outputs.end())
    fail("this is not a BlazePose {}: it has no output of shape {}",
         shape.size() == 3 ? "detector" : "landmark network", to_string(shape));
  return *found;
}

std::shared_ptr<PoseModel> blazepose_model(const Graph& network) { return std::make_shared<BlazePose>(network); }

}  // namespace posescope
