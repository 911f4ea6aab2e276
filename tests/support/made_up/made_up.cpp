// Includes nothing of the engine, as a new model or detector should need nothing of it.
#include "made_up.h"

#include "models/search/by_boxes.h"
#include "pose/sampling.h"

namespace posescope::test {
namespace {

constexpr int side = 64;

/// For each colour: its mean over the picture, and its means weighted by x and by y.
Graph moments() {
  const Tensor weights = Tensor::zeros(DType::f32, {9, side, side, 3});
  for (int out = 0; out < 9; ++out) {
    for (int pixel = 0; pixel < side * side; ++pixel) {
      const cv::Point2f at = cv::Point(pixel % side, pixel / side);
      weights.floats()[(out * side * side + pixel) * 3 + out / 3] =
          std::array{1.0F, at.x / side, at.y / side}[out % 3] / (side * side);
    }
  }
  Graph graph;
  const ValueId picture = graph.add_input("picture", {1, side, side, 3});
  graph.outputs = {graph.add(
      "moments", Conv{},
      {picture, graph.add_constant("weights", weights), graph.add_constant("bias", Tensor::zeros(DType::f32, {9}))})};
  return graph;
}

void fill(const cv::Mat& image, const Crop& crop, const Tensor& input) {
  constexpr float unit = 1.0F / 255;
  sample(image, crop, {.scale = {unit, unit, unit}, .offset = {}}, input.reshaped({side, side, 3}));
}

/// The centre of each colour that is there.
std::vector<Point> spots(const Tensor& moments, const Crop& crop) {
  std::vector<Point> found;
  for (const float* m = moments.floats(); m < moments.floats() + 9; m += 3) {
    if (m[0] > 1e-3F) found.push_back(crop.to_frame(Point(m[1], m[2]) / m[0]));
  }
  return found;
}

struct Stick final : PoseModel {
  explicit Stick(bool whole_frame) {
    skeleton = std::make_shared<Skeleton>(Skeleton{{"top", "centre", "bottom"}, {{0, 1}, {1, 2}}});
    graph = moments();
    output_names = {"moments"};
    one_stage = whole_frame;
  }

  Crop crop_around(const Box& box) const override {
    return {centre_of(box), cv::Size2f(1, 1) * std::max({box.width, box.height, 64.0F})};
  }

  void fill_input(const cv::Mat& image, const Crop& crop, const Tensor& input) const override {
    fill(image, crop, input);
  }

  std::vector<Detection> decode(const Outputs& outputs, const Crop& crop) const override {
    const auto stick = [](Point at, float score) {
      return Detection{
          {.score = score, .keypoints = {{at - Point(10, 20), score}, {at, score}, {at + Point(10, 20), score}}}};
    };
    std::vector<Detection> people;
    for (const Point centre : spots(outputs.at("moments"), crop)) people.push_back(stick(centre, 1));
    if (!one_stage) people.resize(1, stick(crop.centre, 0));
    return people;
  }
};

struct Spots final : BodyDetector {
  using BodyDetector::BodyDetector;

  std::vector<const Graph*> networks() const override { return {&graph}; }

  std::vector<Candidate> detect(const cv::Mat& image, std::span<const Crop> tiles, const RunBatch& run) const override {
    std::vector<Candidate> found;
    run(graph, {tiles.size(), [&](size_t i, const Tensor& input) { fill(image, tiles[i], input); },
                [&](size_t i, std::span<const Tensor> outputs) {
                  for (const Point at : spots(outputs[0], tiles[i]))
                    found.push_back({1, {at - Point(20, 20), at + Point(20, 20)}});
                }});
    return found;
  }

  Graph graph = moments();
};

}  // namespace

void add_made_up_models() {
  add_family(
      {.recognises = [](const std::string& name) { return name == "stick" || name == "one-stage-stick"; },
       .load = [](const ModelSpec& spec, const Progress&) { return std::make_shared<Stick>(spec.name != "stick"); }});
  add_detector({"spots", [](const std::string& name) { return name == "spots"; },
                [](const ModelSpec&, std::shared_ptr<const PoseModel> model, const Progress&) {
                  return std::make_shared<Spots>(std::move(model));
                }});
}

}  // namespace posescope::test
