#include "fitting/body_cost.h"

namespace posescope {
namespace {

// Each term is a miss over its standard deviation. Lengths are in metres, and directions are cosines.
constexpr double length_sigma = 0.03;  // A network moves a joint along its bone by this much.
constexpr double hint_sigma = 0.3;
constexpr double swing_sigma = 0.25;  // Legs swing mostly forwards and backwards.
constexpr double hinge_sigma = 0.2;   // A knee bends mostly that way too.
constexpr double square_sigma = 0.1;  // The spine stands square to the shoulders and hips.
constexpr double loose_sigma = 0.5;   // A joint that nothing else holds stays about where its hint is.
constexpr double outlier_sigmas = 4;  // Cauchy's loss gives a miss of this size half its weight.

struct Bone {
  int from, to;
  int length;  // This is a place in `Lengths`. Left and right share one.
};
constexpr Bone between(Joint from, Joint to, int length) {
  return {static_cast<int>(place_in_body(from)), static_cast<int>(place_in_body(to)), length};
}

// Each right bone comes after its left one.
enum BonePlace { across_shoulders, across_hips, flanks, thighs = flanks + 2, shanks = thighs + 2 };
using enum Joint;
constexpr std::array bones{between(right_shoulder, left_shoulder, 0), between(right_hip, left_hip, 1),
                           between(left_shoulder, left_hip, 2),       between(right_shoulder, right_hip, 2),
                           between(left_hip, left_knee, 3),           between(right_hip, right_knee, 3),
                           between(left_knee, left_ankle, 4),         between(right_knee, right_ankle, 4),
                           between(left_shoulder, left_elbow, 5),     between(right_shoulder, right_elbow, 5),
                           between(left_elbow, left_wrist, 6),        between(right_elbow, right_wrist, 6),
                           between(left_ankle, left_big_toe, 7),      between(right_ankle, right_big_toe, 7)};

/// The trunk always counts a little, since it alone may give the body's distance.
double trust_in(const Observation& seen, size_t bone) {
  const double trust = std::min(seen.trust[bones[bone].from], seen.trust[bones[bone].to]);
  return bone < thighs ? std::max(trust, 0.3) : trust;
}

using Slope = Eigen::Matrix<double, 1, frame_unknowns>;

/// A term is a number, and how it changes with the unknowns.
struct Term {
  double value;
  Slope slope = Slope::Zero();

  Term operator+(const Term& other) const { return {value + other.value, slope + other.slope}; }
  Term operator-(const Term& other) const { return {value - other.value, slope - other.slope}; }
};

Term unknown(int place, double value) { return {value, Slope::Unit(place)}; }

/// A line is a vector, and how it changes with the unknowns.
struct Line {
  Eigen::Vector3d value;
  Eigen::Matrix<double, 3, frame_unknowns> slope = decltype(slope)::Zero();

  Line operator+(const Line& other) const { return {value + other.value, slope + other.slope}; }
  Term dot(const Line& other) const {
    return {value.dot(other.value),
            other.value.transpose().lazyProduct(slope) + value.transpose().lazyProduct(other.slope)};
  }
  Term length() const {
    constexpr double least = 1e-3;  // Two joints may lie on one pixel.
    const double metres = std::hypot(value.norm(), least);
    return {metres, (value / metres).transpose().lazyProduct(slope)};
  }
  Line direction() const {
    const Term metres = length();
    const Eigen::Vector3d unit = value / metres.value;
    return {unit, (slope - unit.lazyProduct(metres.slope)) / metres.value};
  }
};

Line line_of(const Bone& bone, const Observation& seen, const PerJoint& distances) {
  Line line{seen.rays.col(bone.to) * distances[bone.to] - seen.rays.col(bone.from) * distances[bone.from]};
  line.slope.col(bone.to) = seen.rays.col(bone.to);
  line.slope.col(bone.from) = -seen.rays.col(bone.from);
  return line;
}

/// Returns a bone's length in the picture, for a body that is a metre away.
double apparent_length(const Bone& bone, const Observation& seen) {
  return (seen.rays.col(bone.to) - seen.rays.col(bone.from)).norm();
}

double hinted_depth(const Bone& bone, const Observation& seen) { return seen.hints[bone.to] - seen.hints[bone.from]; }

template <class PerJoints>
double mean_of_trunk(const PerJoints& values) {
  return values.template head<Torso::corners.size()>().mean();
}

}  // namespace

Lengths usual_lengths() { return {0.34, 0.19, 0.5, 0.41, 0.42, 0.28, 0.26, 0.16}; }

FrameCost frame_cost(const Observation& seen, const PerJoint& distances, const Lengths& lengths) {
  FrameCost cost{decltype(cost.slope)::Zero(), decltype(cost.curvature)::Zero()};
  const auto add = [&](const Term& miss, double sigma, double trust) {
    const double weight = trust * trust / (sigma * sigma + std::pow(miss.value * trust / outlier_sigmas, 2));
    cost.slope += weight * miss.value * miss.slope.transpose();
    for (int column = 0; column < frame_unknowns; ++column) {
      if (miss.slope[column] != 0) cost.curvature.col(column) += weight * miss.slope[column] * miss.slope.transpose();
    }
  };
  const double distance = mean_of_trunk(distances);
  std::array<Line, bones.size()> directions;
  for (size_t place = 0; place < bones.size(); ++place) {
    const Bone& bone = bones[place];
    const Line line = line_of(bone, seen, distances);
    directions[place] = line.direction();
    const double trust = trust_in(seen, place), depth = hinted_depth(bone, seen);
    add(line.length() - unknown(fitted_joints + bone.length, lengths[bone.length]), length_sigma, trust);
    const Term hinted{std::sin(std::atan2(depth, distance * apparent_length(bone, seen)))};
    const double hint_trust = std::min(seen.hint_trust[bone.from], seen.hint_trust[bone.to]);
    add(directions[place].dot({seen.sight}) - hinted, hint_sigma, trust * hint_trust);
  }

  const Line across =
      (line_of(bones[across_shoulders], seen, distances) + line_of(bones[across_hips], seen, distances)).direction();
  for (const size_t side : {0, 1}) {
    const Term thigh = directions[thighs + side].dot(across), shank = directions[shanks + side].dot(across);
    add(directions[flanks + side].dot(across), square_sigma, trust_in(seen, flanks + side));
    add(thigh, swing_sigma, trust_in(seen, thighs + side));
    add(shank, swing_sigma, trust_in(seen, shanks + side));
    add(thigh - shank, hinge_sigma, std::min(trust_in(seen, thighs + side), trust_in(seen, shanks + side)));
  }

  Term trunk{distance - mean_of_trunk(seen.hints)};
  trunk.slope.head<Torso::corners.size()>().fill(1.0 / Torso::corners.size());
  for (int joint = Torso::corners.size(); joint < fitted_joints; ++joint)
    add(unknown(joint, distances[joint] - seen.hints[joint]) - trunk, loose_sigma, 1);
  return cost;
}

PerJoint first_distances(const Observation& seen) {
  const Lengths lengths = usual_lengths();
  double metres = 0, apparent = 0;
  for (size_t place = 0; place < bones.size(); ++place) {
    const Bone& bone = bones[place];
    const double length = lengths[bone.length], depth = std::min(0.9 * length, std::abs(hinted_depth(bone, seen)));
    metres += trust_in(seen, place) * std::sqrt(length * length - depth * depth);
    apparent += trust_in(seen, place) * apparent_length(bone, seen);
  }
  return seen.hints.array() + metres / apparent;
}

}  // namespace posescope
