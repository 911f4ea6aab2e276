#include "models/mediapipe/part_landmarker.h"

#include "graph/rewrites.h"
#include "models/mediapipe/blazepose.h"
#include "tflite/reader.h"

namespace posescope {
namespace {

constexpr float least_side = 24;  // A crop of fewer pixels shows only blur.

/// A part counts as found from the first presence on, and as still there from the second.
constexpr float start_presence = 0.5F, keep_presence = 0.2F;

/// Two readings of one hand lie within this share of its crop, on average. That is about two fingers' width.
constexpr float same_hand_distance = 0.12F;

Graph with_two_outputs(const Graph& graph) { return with_outputs(graph, {graph.outputs.at(0), graph.outputs.at(1)}); }

}  // namespace

PartLandmarker::PartLandmarker(const std::string& finder_file, const std::string& points_file)
    : finder(read_tflite(bundled_network(finder_file))),
      landmarks(with_two_outputs(read_tflite(bundled_network(points_file)))) {}

void PartLandmarker::run_on(const Graph& graph, const cv::Mat& image, const Crop& crop, const Sampling& sampling,
                            const RunBatch& run, const std::function<void(std::span<const Tensor>)>& read) {
  const auto fill = [&](size_t, const Tensor& input) {
    sample(image, crop, sampling, input.reshaped({input.shape.begin() + 1, input.shape.end()}));
  };
  run(graph, {1, fill, [&](size_t, std::span<const Tensor> outputs) { read(outputs); }});
}

Crop PartLandmarker::square_around(const Crop& box, float scale, float lift) {
  return {box.to_frame({0.5F, 0.5F - lift}), cv::Size2f(scale, scale) * std::max(box.size.width, box.size.height),
          box.angle};
}

Points PartLandmarker::infer(const cv::Mat& image, const Crop& crop, float least_presence, const RunBatch& run) const {
  Points points;
  if (!(crop.size.width >= least_side)) return points;
  const auto side = static_cast<float>(landmarks.shape(landmarks.inputs[0])[1]);
  run_on(landmarks, image, crop, unit_pixels, run, [&](std::span<const Tensor> outputs) {
    if (!(activate(gives_logit_ ? Activation::sigmoid : Activation::none, *outputs[1].floats()) > least_presence))
      return;
    for (const float* p = outputs[0].floats(); p < outputs[0].floats() + outputs[0].size(); p += 3) {
      const Point at = crop.to_frame(Point(p[0], p[1]) / side);
      points.emplace_back(at.x, at.y, p[2] * depth_unit_ * crop.size.width / side);
    }
  });
  const auto is_number = [](const cv::Point3f& p) { return std::isfinite(p.x + p.y + p.z); };
  const auto in_view = [&](const cv::Point3f& p) { return inside(flat(p), image.size()); };
  return std::ranges::all_of(points, is_number) && std::ranges::any_of(points, in_view) ? points : Points();
}

PartLandmarker::Landmarks PartLandmarker::through(const Wanted& wanted, const std::optional<Crop>& crop,
                                                  float least_presence) const {
  Points points = crop ? infer(wanted.image, *crop, least_presence, wanted.run) : Points();
  if (points.empty()) return {};
  const double away = offset(points, wanted.person, wanted.side) / next_crop(points).size.width;
  return away < most_offset_ ? Landmarks{std::move(points), away} : Landmarks();
}

bool PartLandmarker::on_one_hand(const Points& a, const Points& b) const {
  if (a.empty() || b.empty()) return false;
  double distance = 0;
  for (size_t i = 0; i < a.size(); ++i) distance += cv::norm(flat(a[i]) - flat(b[i])) / static_cast<double>(a.size());
  return distance < same_hand_distance * std::max(next_crop(a).size.width, next_crop(b).size.width);
}

Points PartLandmarker::beside(const Points& other, const Wanted& wanted) const {
  if (other.empty()) return {};
  std::optional<Crop> crop = rough_crop(wanted.person, wanted.side);
  const cv::Size2f size = next_crop(other).size;
  if (!crop || offset(other, wanted.person, wanted.side) > size.width) return {};
  // The finder would take both hands for one, but the other hand tells how large this one is.
  crop->size = size;
  const Points points = through(wanted, crop, start_presence).points;
  return on_one_hand(points, other) ? Points() : points;
}

void PartLandmarker::part_hands(Pose& person, const cv::Mat& image, const RunBatch& run) const {
  Points &left = person.left_hand, &right = person.right_hand;
  if (on_one_hand(left, right)) {
    const bool is_left = offset(left, person, Side::left) < offset(right, person, Side::right);
    (is_left ? right : left).clear();
  }
  if (left.empty())
    left = beside(right, {image, person, Side::left, run});
  else if (right.empty())
    right = beside(left, {image, person, Side::right, run});
}

Points PartLandmarker::find(const Wanted& wanted, const std::optional<Crop>& tracked) const {
  const auto search = [&] {
    const std::optional<Crop> rough = rough_crop(wanted.person, wanted.side);
    return rough && rough->size.width >= least_side ? refined_crop(wanted, *rough) : std::nullopt;
  };
  const auto slipped = [&](const std::optional<Crop>& crop) {
    return crop && may_have_slipped(*crop, wanted.person, wanted.side);
  };

  if (slipped(tracked)) {
    const std::optional<Crop> anew = search();
    const Landmarks found = slipped(anew) ? Landmarks() : through(wanted, anew, start_presence);
    return found.points.empty() ? through(wanted, tracked, keep_presence).points : found.points;
  }
  const Landmarks found = through(wanted, tracked, keep_presence);
  if (found.offset < doubtful_offset_) return found.points;
  const Landmarks anew = through(wanted, search(), start_presence);
  return anew.offset < found.offset ? anew.points : found.points;
}

}  // namespace posescope
