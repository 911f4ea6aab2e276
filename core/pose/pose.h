#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <functional>
#include <opencv2/core/types.hpp>
#include <optional>

#include "pose/geometry.h"
#include "pose/measures.h"
#include "pose/parts.h"
#include "pose/skeleton.h"

namespace posescope {

/// A joint that scores less is taken as unseen, unless the user chooses otherwise.
constexpr float default_confidence = 0.3F;

struct Keypoint {
  Point at;
  float score = 0;
  bool placed = false;  // The user has put it here.
  float hint = NAN;     // A network guesses that it is this many metres further away than the hips.
  float depth = NAN;    // The fitted body has it this many metres from the camera, along the lens's axis.
};

/// Hints and depths are kept to one part in so many of a metre.
constexpr double depth_resolution = 1e4;

/// A pose is what result files save of one person in one frame.
struct Pose {
  std::optional<int> id;  // A person has no id until the tracker knows who they are.
  float score = 0;
  Box box;
  std::vector<Keypoint> keypoints;
  std::shared_ptr<const Skeleton> skeleton;
  std::optional<int> yaw;  // In a video, this is the view in degrees.
  Measures measures;

  // Each part is empty unless it was asked for and seen.
  Points world;                        // Each joint is in metres from between the hips.
  Points left_hand, right_hand, face;  // These points are in the frame's pixels.
  Outline mask;

  /// Returns null if the skeleton has no such joint.
  const Keypoint* joint(Joint which) const;

  /// Returns the joint's place if it scores at least this much.
  std::optional<Point> seen(Joint which, float confidence = default_confidence) const;
};

/// Those of a pose's shoulders and hips that score at least `confidence`.
struct Torso {
  explicit Torso(const Pose& person, float confidence = default_confidence);

  std::optional<Point> left_shoulder, right_shoulder, left_hip, right_hip;

  /// Each is the middle of a pair, and needs both of it.
  std::optional<Point> neck, pelvis;

  /// The line from hip to shoulder, for each side that has both.
  std::vector<Point> sides;

  /// Both are zero without such a side.
  Point spine() const;
  float longest_side() const;

  /// In this order they go around the torso.
  static constexpr std::array corners{Joint::left_shoulder, Joint::right_shoulder, Joint::right_hip, Joint::left_hip};
};

/// Exchanges left and right in all joints, or in those whose index `is_chosen`.
void exchange_sides(Pose& person, const std::function<bool(int)>& is_chosen = {});

/// Describes one of the parts that networks of their own give.
struct PointSet {
  const char* name;
  Points Pose::*points;
  size_t count;
  bool Parts::*part;
  Side side;
};
constexpr std::array<PointSet, 3> point_sets{
    {{"left_hand", &Pose::left_hand, hand_points, &Parts::hands, Side::left},
     {"right_hand", &Pose::right_hand, hand_points, &Parts::hands, Side::right},
     {"face", &Pose::face, face_points, &Parts::face, Side::middle}}};

template <std::derived_from<Pose> Person>
bool has_id(const std::vector<Person>& people, int id) {
  return std::ranges::any_of(people, [&](const Pose& person) { return person.id == id; });
}

/// Returns the longer side of the person's box.
float size_of(const Pose& person);

/// Returns a box around the whole body, which reaches past the joints. Detectors give such boxes, and models are
/// trained on them.
Box body_box(const Pose& person);

/// Moves the pose as if its frame had been resized by this factor.
void rescale(Pose& person, float factor);

/// Marks the joints outside the frame as unseen, whatever a network says, and sets the box to match.
void hide_outside(Pose& person, cv::Size frame);

/// Returns a box around the joints that are seen, or around all if hardly any are.
Box box_around(const std::vector<Keypoint>& keypoints);

/// Returns a box around the nose, eyes and ears that are seen. It is empty if fewer than two are.
Box head_box(const Pose& person);

/// Returns a circle about as large as the head, also where the face is not seen. For a model with no joints there, it
/// holds the whole person.
Circle head_of(const Pose& person);

/// Tells whether the five best joints, as many as a head has, average 0.5. Someone who is mostly hidden passes, and a
/// pose that is faint all over does not, though their mean scores are alike. Nor does a limb without a head or trunk.
bool partly_clear(const Pose& person);

}  // namespace posescope
