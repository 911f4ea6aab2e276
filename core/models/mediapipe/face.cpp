// This file runs MediaPipe's face networks. The crops' proportions are those of its Holistic graph.
#include "models/mediapipe/anchors.h"
#include "models/mediapipe/part_landmarker.h"

namespace posescope {
namespace {

/// Returns a box around the points, turned so that the eyes are level.
Crop level_box(const std::vector<Keypoint>& points, Point right_eye, Point left_eye) {
  const Box box = box_around(points);
  return {centre_of(box), box.size(), std::atan2(left_eye.y - right_eye.y, left_eye.x - right_eye.x)};
}

class Face final : public PartLandmarker {
 public:
  Face() : PartLandmarker("face_detection_short_range.tflite", "face_landmark.tflite") {
    gives_logit_ = true;
    doubtful_offset_ = 0.12F;
    most_offset_ = 0.33F;
  }

 private:
  Crop next_crop(const Points& points) const override {
    std::vector<Keypoint> all;
    for (const cv::Point3f& point : points) all.push_back({flat(point)});
    // Those two points are the eyes' outer corners.
    return square_around(level_box(all, flat(points[33]), flat(points[263])), 1.5F);
  }

  std::optional<Crop> rough_crop(const Pose& person, Side) const override {
    const Keypoint *nose = person.joint(Joint::nose), *left = person.joint(Joint::left_eye),
                   *right = person.joint(Joint::right_eye);
    if (nose == nullptr || left == nullptr || right == nullptr) return std::nullopt;
    if (!(std::max({nose->score, left->score, right->score}) >= default_confidence)) return std::nullopt;
    std::vector<Keypoint> features;
    for (int joint = 0; joint < std::ssize(person.keypoints); ++joint) {
      if (person.skeleton->on_the_head(joint)) features.push_back({person.keypoints[joint].at});
    }
    return square_around(level_box(features, right->at, left->at), 3);
  }

  std::optional<Crop> refined_crop(const Wanted& wanted, const Crop& rough) const override {
    const Keypoint* nose = wanted.person.joint(Joint::nose);
    std::optional<Crop> nearest;
    for (const AnchorBox& hit : detect_in(wanted.image, std::span(&rough, 1), finder, {{16, 2}, {8, 6}}, wanted.run)) {
      std::vector<Keypoint> points;
      for (const Point& point : hit.points) points.push_back({point});
      const Crop crop = square_around(level_box(points, points[0].at, points[1].at), 2, 0.1F);
      if (!nearest || cv::norm(crop.centre - nose->at) < cv::norm(nearest->centre - nose->at)) nearest = crop;
    }
    return nearest;
  }

  double offset(const Points& points, const Pose& person, Side) const override {
    const Keypoint* nose = person.joint(Joint::nose);
    return nose != nullptr ? cv::norm(flat(points[1]) - nose->at) : INFINITY;
  }
};

}  // namespace

std::unique_ptr<const PartLandmarker> load_face() { return std::make_unique<Face>(); }

}  // namespace posescope
