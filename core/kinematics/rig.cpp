#include "kinematics/rig.h"

#include "kinematics/bends.h"

namespace posescope {
namespace {

const cv::Vec3d to_the_left(1, 0, 0), upwards(0, 1, 0), forwards(0, 0, 1);

/// Returns the rotation that takes y exactly along `up`, and x as near to `left` as it can.
cv::Matx33d turned_to(const cv::Vec3d& up, const cv::Vec3d& left) {
  const cv::Vec3d y = cv::normalize(up), z = cv::normalize(left.cross(y)), x = y.cross(z);
  if (!(cv::norm(z) > 0.5)) return cv::Matx33d::eye();
  return {x[0], y[0], z[0], x[1], y[1], z[1], x[2], y[2], z[2]};
}

/// A positive turn takes a limb that hangs down backwards.
cv::Matx33d about_x(double degrees) {
  const double sine = std::sin(degrees / degrees_per_radian), cosine = std::cos(degrees / degrees_per_radian);
  return {1, 0, 0, 0, cosine, -sine, 0, sine, cosine};
}

/// Returns the rotations of a thigh or an upper arm in space, and of the hinge at its end. One that is not seen
/// has the body's own bend.
std::pair<cv::Matx33d, cv::Matx33d> limb_of(const Body& body, const Sample& sample, size_t angle,
                                            const cv::Vec3d& left) {
  const Limbs limbs = limbs_of(angle);
  const Side side = side_of(angle);
  const cv::Vec3d upper = cv::normalize(body.at(limbs.joint, side) - body.at(limbs.from, side)),
                  lower = cv::normalize(body.at(limbs.to, side) - body.at(limbs.joint, side));
  if (std::isnan(cv::norm(lower))) return {turned_to(-upper, left), cv::Matx33d::eye()};
  const double backwards = pair_of(angle) == knees ? 1 : -1;
  const double bend =
      std::isnan(sample.degrees[angle]) ? degrees_between(upper, lower) : as_flexion(angle, sample.degrees[angle]);
  // A straight limb doesn't show its hinge, which then lies across the body.
  constexpr double straight = 0.2;
  const cv::Vec3d hinge = upper.cross(lower) * std::copysign(1, bend) * backwards;
  return {turned_to(-upper, hinge + left * std::max(0.0, straight - cv::norm(hinge) / 2)), about_x(backwards * bend)};
}

}  // namespace

/// Turns the body from the camera's axes to the rig's, and out of the mirror.
Body Rig::upright_body(const Sample& sample) const {
  Body body = body_of(*sample.body).value();
  for (cv::Vec3d& point : body.points) point = {mirrored_ ? -point[0] : point[0], -point[1], -point[2]};
  return body;
}

Rig::Rig(std::span<const Sample> samples) {
  const auto is_mirrored = [](const Sample& sample) { return Axes(body_of(*sample.body).value()).mirrored; };
  mirrored_ = 2 * std::ranges::count_if(samples, is_mirrored) > std::ssize(samples);
  std::vector<Body> bodies;
  for (const Sample& sample : samples) bodies.push_back(upright_body(sample));
  const auto usual = [&](const std::function<double(const Body&)>& measure, double share = 0.5) {
    std::vector<float> values;
    for (const Body& body : bodies) {
      if (const double value = measure(body); std::isfinite(value)) values.push_back(static_cast<float>(value));
    }
    return values.empty() ? 0.0 : quantile(values, share);
  };
  const auto length = [&](Pair from, Pair to) {
    return usual([&](const Body& body) {
      return (cv::norm(body.at(to, Side::left) - body.at(from, Side::left)) +
              cv::norm(body.at(to, Side::right) - body.at(from, Side::right))) /
             2;
    });
  };
  const auto half_breadth = [&](Pair pair) {
    return usual([&](const Body& body) { return cv::norm(body.breadth_of(pair)) / 2; });
  };
  const double spine =
      usual([](const Body& body) { return cv::norm(body.middle_of(Pair::shoulders) - body.middle_of(Pair::hips)); });
  constexpr double neck_to_crown = 0.28, foot = 0.16, ankle_height = 0.08;
  const auto add = [&](const std::string& name, int parent, const cv::Vec3d& offset) {
    bones.push_back({name, parent, offset});
    return static_cast<int>(bones.size()) - 1;
  };

  const int pelvis = add("Hips", -1, {}), trunk = add("Spine", pelvis, upwards * (spine / 2));
  bones[add("Head", trunk, upwards * (spine / 2))].tip = upwards * neck_to_crown;
  const std::array<std::pair<std::string, double>, 2> sides{{{"Left", 1}, {"Right", -1}}};
  for (const auto& [side, outwards] : sides) {
    const int arm =
        add(side + "Arm", trunk, upwards * (spine / 2) + to_the_left * (outwards * half_breadth(Pair::shoulders)));
    const int forearm = add(side + "ForeArm", arm, -upwards * length(Pair::shoulders, Pair::elbows));
    bones[forearm].tip = -upwards * length(Pair::elbows, Pair::wrists);
  }
  for (const auto& [side, outwards] : sides) {
    const int thigh = add(side + "UpLeg", pelvis, to_the_left * (outwards * half_breadth(Pair::hips)));
    const int shank = add(side + "Leg", thigh, -upwards * length(Pair::hips, Pair::knees));
    bones[add(side + "Foot", shank, -upwards * length(Pair::knees, Pair::ankles))].tip = forwards * foot;
  }

  origin_ = bodies[0].middle_of(Pair::hips);
  const auto lower_ankle = [](const Body& body) {
    return std::min(body.at(Joint::left_ankle)[1], body.at(Joint::right_ankle)[1]);
  };
  origin_[1] = usual(lower_ankle, 0.25) - ankle_height;
}

Rig::Posture Rig::posture_of(const Sample& sample) const {
  const Body body = upright_body(sample);
  const cv::Vec3d spine = body.middle_of(Pair::shoulders) - body.middle_of(Pair::hips);
  const cv::Matx33d pelvis = turned_to(spine, body.breadth_of(Pair::hips)),
                    trunk = turned_to(spine, body.breadth_of(Pair::shoulders));
  Posture posture{body.middle_of(Pair::hips) - origin_, {pelvis, pelvis.t() * trunk, cv::Matx33d::eye()}};
  for (const size_t elbow : {elbows + 0, elbows + 1}) {
    const auto [arm, hinge] = limb_of(body, sample, elbow, trunk * to_the_left);
    posture.turns.insert(posture.turns.end(), {trunk.t() * arm, hinge});
  }
  for (const size_t side : {0, 1}) {
    const auto [thigh, hinge] = limb_of(body, sample, knees + side, pelvis * to_the_left);
    const float ankle = sample.degrees[ankles + side];
    posture.turns.insert(posture.turns.end(), {pelvis.t() * thigh, hinge, about_x(std::isnan(ankle) ? 0 : ankle - 90)});
  }
  return posture;
}

}  // namespace posescope
