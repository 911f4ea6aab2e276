// This file runs MediaPipe's hand networks. The crops' proportions are those of its Holistic graph, on which they were
// trained.
#include "models/mediapipe/part_landmarker.h"

namespace posescope {
namespace {

constexpr float least_wrist_score = 0.1F;

struct Palm {
  Point wrist, knuckles;
  float score;

  float length() const { return static_cast<float>(cv::norm(knuckles - wrist)); }
};

/// Returns where the pose has the palm. A model with no knuckles gets a hand that continues the forearm.
std::optional<Palm> palm_of(const Pose& person, Side side) {
  const auto joint = [&](Pair pair) { return person.joint(joint_of(pair, side)); };
  const Keypoint *wrist = joint(Pair::wrists), *elbow = joint(Pair::elbows);
  const Keypoint *index = joint(Pair::indexes), *pinky = joint(Pair::pinkies);
  if (wrist == nullptr || elbow == nullptr) return std::nullopt;
  if (index != nullptr && pinky != nullptr)
    return Palm{wrist->at, (2 * index->at + pinky->at) / 3, std::max({wrist->score, index->score, pinky->score})};
  // A forearm that points at the camera says nothing of the hand's size, which the head then gives.
  const Point forearm = wrist->at - elbow->at;
  const double length = std::max(0.3 * cv::norm(forearm), 0.6 * head_of(person).radius);
  return Palm{wrist->at, wrist->at + forearm * (length / cv::norm(forearm)), wrist->score};
}

class Hands final : public PartLandmarker {
 public:
  Hands() : PartLandmarker("hand_recrop.tflite", "hand_landmark_full.tflite") { depth_unit_ = 2.5F; }

 private:
  /// The crop lies around the palm and the fingers' first bones, so that it holds still while the fingers move.
  Crop next_crop(const Points& points) const override {
    const Point ahead = flat(points[5] + 2 * points[9] + points[13]) / 4 - flat(points[0]);
    const Crop axes{flat(points[0]), {1, 1}, upright_angle(ahead)};
    std::vector<Keypoint> turned;
    for (const int i : {0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18}) turned.push_back({axes.from_frame(flat(points[i]))});
    const Box box = box_around(turned);
    return square_around({axes.to_frame(centre_of(box)), box.size(), axes.angle}, 2, 0.1F);
  }

  std::optional<Crop> rough_crop(const Pose& person, Side side) const override {
    const std::optional<Palm> palm = palm_of(person, side);
    if (!palm || !(palm->score >= least_wrist_score)) return std::nullopt;
    return square_around(
        {palm->knuckles, cv::Size2f(2, 2) * palm->length(), upright_angle(palm->knuckles - palm->wrist)}, 2.7F, 0.1F);
  }

  std::optional<Crop> refined_crop(const Wanted& wanted, const Crop& rough) const override {
    Crop better;
    run_on(finder, wanted.image, rough, unit_pixels, wanted.run, [&](std::span<const Tensor> outputs) {
      const float* p = outputs[0].floats();
      const Point centre = rough.to_frame(Point(p[0], p[1]) / 256), below = rough.to_frame(Point(p[2], p[3]) / 256);
      better = square_around(
          {centre, cv::Size2f(2, 2) * static_cast<float>(cv::norm(centre - below)), upright_angle(centre - below)}, 1,
          0.1F);
    });
    return better;
  }

  /// When hands touch, a crop can slip from one to the other, and would stay there.
  bool may_have_slipped(const Crop& crop, const Pose& person, Side side) const override {
    const auto distance = [&](Side of) {
      const std::optional<Palm> palm = palm_of(person, of);
      return palm ? cv::norm(crop.centre - palm->knuckles) + cv::norm(crop.to_frame({0.5F, 0.8F}) - palm->wrist)
                  : INFINITY;
    };
    return distance(side) > distance(side == Side::left ? Side::right : Side::left);
  }

  double offset(const Points& points, const Pose& person, Side side) const override {
    const std::optional<Palm> palm = palm_of(person, side);
    return palm ? cv::norm(flat(points[0]) - palm->wrist) : INFINITY;
  }
};

}  // namespace

std::unique_ptr<const PartLandmarker> load_hands() { return std::make_unique<Hands>(); }

}  // namespace posescope
