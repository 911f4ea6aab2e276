#pragma once

#include <array>
#include <opencv2/core/types.hpp>
#include <optional>

#include "pose/parts.h"
#include "tensor/tensor.h"

namespace posescope {

using Point = cv::Point2f;
using Box = cv::Rect2f;

inline Point centre_of(const Box& box) { return (box.tl() + box.br()) / 2; }

/// Clockwise.
Point rotated(Point p, float angle);

/// The angle of a crop in which this direction points up.
inline float upright_angle(Point direction) { return std::atan2(direction.x, -direction.y); }

/// With the margin added on every side.
inline Box expanded(const Box& box, float margin) {
  return box - Point(margin, margin) + cv::Size2f(2 * margin, 2 * margin);
}

/// Pixel centres are at whole numbers.
inline bool inside(Point place, cv::Size frame) {
  return Box(cv::Rect({}, frame)).contains(place + Point(0.499F, 0.499F));
}

/// A joint that scores less is taken as unseen, unless the user chooses otherwise.
constexpr float default_confidence = 0.3F;

struct Keypoint {
  Point at;
  float score = 0;
};

enum class Side { middle, left, right };

struct Skeleton {
  std::vector<std::string> joints;
  std::vector<std::array<int, 2>> edges;

  /// The joint's index, or -1.
  int find(std::string_view name) const;
  Side side(int joint) const;

  /// Whether it is a point of the face, or an ear.
  bool on_the_head(int joint) const;

  /// The same joint of the other side, or itself.
  int opposite(int joint) const;
};

/// In COCO's order.
const std::vector<std::string>& coco_joints();

/// Around a head, in the frame's pixels.
struct Circle {
  Point centre;
  float radius = 0;

  bool contains(Point place) const { return cv::norm(place - centre) < radius; }
  bool operator==(const Circle&) const = default;
};

/// A rectangle of the frame, turned clockwise about its centre.
struct Crop {
  Point centre;
  cv::Size2f size;
  float angle = 0;
  std::vector<Circle> painted{};  // what the network sees as grey: the neighbours' heads

  /// From the crop's own coordinates, which run from 0 to 1, to the frame's pixels.
  Point to_frame(Point unit) const;
  Point from_frame(Point pixel) const;
  bool operator==(const Crop&) const = default;
};

struct Heatmaps {
  Tensor maps;  // float32 [joints, height, width], with any strides
  bool logits = false;
  Point span;  // cell (x, y) lies at (x / span.x, y / span.y) of the crop

  float raw(int64_t joint, int64_t y, int64_t x) const {
    return maps.floats()[joint * maps.strides[0] + y * maps.strides[1] + x * maps.strides[2]];
  }
  float probability(float value) const { return logits ? 1 / (1 + std::exp(-value)) : value; }

  /// Dense, and after the sigmoid if they are logits.
  Tensor probabilities() const;
};

class Appearance;

struct Person {
  int id = 0;
  float score = 0;
  Box box;
  std::vector<Keypoint> keypoints;
  std::vector<Keypoint> unsmoothed;  // as the network gave them, if `keypoints` are no longer those
  std::shared_ptr<const Skeleton> skeleton;
  Crop crop;                                           // what the network saw
  Crop next;                                           // where to look in the next frame
  std::string crop_convention;                         // which models those two crops suit
  Heatmaps heatmaps;                                   // empty if the model has none
  std::optional<Box> user_box;                         // the user's box, if the crop was made from one
  double last_confirmed = 0;                           // when there was last a sign that somebody is there
  std::shared_ptr<const Appearance> detected_colours;  // under the pose, when a detector last saw its head

  // The parts. Each is empty unless it was asked for and seen.
  Points world;                        // one for each joint, in metres from between the hips
  Points left_hand, right_hand, face;  // in the frame's pixels
  Outline mask;

  /// Makes this pose the next of the earlier one's track.
  void continue_track(const Person& earlier) {
    id = earlier.id;
    last_confirmed = earlier.last_confirmed;
    detected_colours = earlier.detected_colours;
  }

  const std::vector<Keypoint>& measured() const { return unsmoothed.empty() ? keypoints : unsmoothed; }

  /// Null if the skeleton has no such joint.
  const Keypoint* joint(std::string_view name) const;

  /// The same, under any name that a model has for this point of the foot: `left_big_toe`, `left_small_toe`,
  /// `left_heel`.
  const Keypoint* landmark(const std::string& name) const;

  /// Null too if it scores under `default_confidence`.
  const Keypoint* seen_joint(std::string_view name) const;
};

/// The parts that networks of their own give.
struct PointSet {
  const char* name;
  Points Person::*points;
  size_t count;
  bool Parts::*part;
  Side side;
};
constexpr std::array<PointSet, 3> point_sets{
    {{"left_hand", &Person::left_hand, hand_points, &Parts::hands, Side::left},
     {"right_hand", &Person::right_hand, hand_points, &Parts::hands, Side::right},
     {"face", &Person::face, face_points, &Parts::face, Side::middle}}};

bool has_id(const std::vector<Person>& people, int id);

/// Only the joints, with left and right exchanged.
Person with_sides_exchanged(const Person& person);

/// As if the frame had been resized by this factor.
void rescale(Person& person, float factor);

/// Joints outside the frame are not seen, whatever a network says. Sets the box to match.
void hide_outside(Person& person, cv::Size frame);

/// Around the joints that are seen, or around all if hardly any are.
Box box_around(const std::vector<Keypoint>& keypoints);

/// Around the nose, eyes and ears that are seen; empty if fewer than two are.
Box head_box(const Person& person);

/// A circle about as large as the head, also where the face is not seen. For a model with no joints there, it holds
/// the whole person.
Circle head_of(const Person& person);

/// Whether the five best joints, as many as a head has, average 0.5. Someone who is mostly hidden passes, and a pose
/// that is faint all over does not, though their mean scores are alike. Nor does a limb without a head or trunk.
bool partly_clear(const Person& person);

/// How far apart two lanes put a joint of the first's, in the frame's pixels, if the first sees it and both have it.
std::optional<float> joint_distance(const Person& a, const Person& b, size_t joint);

/// All of those.
std::vector<float> joint_distances(const Person& a, const Person& b);

/// The mean of those, over the people that both lanes have.
std::optional<double> mean_distance(const std::vector<Person>& a, const std::vector<Person>& b);

}  // namespace posescope
