#include "kinematics/view.h"

#include <numbers>

namespace posescope {
namespace {

// These are an adult's usual measures as networks place the joints, in lengths of the trunk.
constexpr float shoulder_width = 0.69F, hip_width = 0.39F, neck_length = 0.35F, ears_to_nose = 0.15F,
                foot_length = 0.35F;

float length(Point line) { return static_cast<float>(cv::norm(line)); }
int sign(float value) { return static_cast<int>(value > 0) - static_cast<int>(value < 0); }

/// Returns how far a line reaches across an axis.
float across(Point line, Point axis) {
  return axis == Point() ? 0 : static_cast<float>(axis.cross(line)) / length(axis);
}

/// Returns the line from the right one of a pair to the left, or a null one if either is hidden.
Point breadth(const Pose& person, Pair pair) {
  const std::optional<Point> left = person.seen(joint_of(pair, Side::left)),
                             right = person.seen(joint_of(pair, Side::right));
  return left && right ? *left - *right : Point();
}

/// Returns the spine, or else one that fits the shoulders and the head.
Point likely_spine(const Pose& person) {
  if (const Point spine = Torso(person).spine(); spine != Point()) return spine;
  const std::optional<Point> ears = middle_of(person, Pair::ears), shoulders = middle_of(person, Pair::shoulders);
  if (!ears || !shoulders) return {};
  const Point neck = *ears - *shoulders, wide = breadth(person, Pair::shoulders);
  // Shoulders that are seen from the front stand square to the spine. From the side, the trunk is taken as upright.
  if (length(wide) > length(neck)) {
    const Point square = Point(wide.y, -wide.x) / shoulder_width;
    return square.dot(neck) > 0 ? square : -square;
  }
  return -neck.y > std::abs(neck.x) ? Point(0, -length(neck) / neck_length) : Point();
}

/// Returns how far the nose and the feet point across the body, where 1 or -1 is as far as from the side.
float facing_of(const Pose& person, Point spine) {
  float sum = 0, count = 0;
  const auto add = [&](Point line, Point axis, float usual) {
    sum += std::clamp(across(line, axis) / (usual * length(spine)), -1.0F, 1.0F);
    ++count;
  };
  const std::optional<Point> nose = person.seen(Joint::nose), ears = middle_of(person, Pair::ears),
                             shoulders = middle_of(person, Pair::shoulders);
  // The nose counts as much as both feet.
  for (const Side side : both_sides) {
    if (nose && ears && shoulders) add(*nose - *ears, *ears - *shoulders, ears_to_nose);
    const std::optional<Point> knee = person.seen(joint_of(Pair::knees, side)),
                               ankle = person.seen(joint_of(Pair::ankles, side)),
                               toe = person.seen(joint_of(Pair::big_toes, side));
    if (knee && ankle && toe) add(*toe - *ankle, *knee - *ankle, foot_length);
  }
  if (count == 0 && nose && shoulders) add(*nose - *shoulders, spine, ears_to_nose);
  return count > 0 ? sum / count : 0;
}

}  // namespace

std::optional<Point> middle_of(const Pose& person, Pair pair) {
  const std::optional<Point> left = person.seen(joint_of(pair, Side::left)),
                             right = person.seen(joint_of(pair, Side::right));
  if (left && right) return (*left + *right) / 2;
  return left ? left : right;
}

View::Kind View::kind() const {
  if (yaw < oblique_from) return Kind::frontal;
  return yaw < side_from ? Kind::oblique : Kind::side;
}

View view_of(const Pose& person) {
  const Point spine = likely_spine(person);
  if (spine == Point()) return {};
  const float shoulders = across(breadth(person, Pair::shoulders), spine) / shoulder_width,
              hips = across(breadth(person, Pair::hips), spine) / hip_width;
  const float width = std::abs(hips == 0 ? shoulders : (shoulders + hips) / 2) / length(spine);
  const float facing = facing_of(person, spine);
  // The trunk's width is the cosine of the yaw and the facing is its sine. A narrow trunk needs no second witness.
  const float yaw = width < 0.4F ? std::acos(width) : std::atan2(std::abs(facing), width);
  return {yaw * 180 / std::numbers::pi_v<float>, sign(facing), sign(shoulders)};
}

std::optional<Point> likely_hip(const Pose& person, Side side) {
  const Point spine = likely_spine(person);
  const std::optional<Point> shoulder = person.seen(joint_of(Pair::shoulders, side));
  if (spine == Point() || !shoulder) return std::nullopt;
  const Point centre = middle_of(person, Pair::shoulders).value_or(*shoulder);
  return centre + (*shoulder - centre) * (hip_width / shoulder_width) - spine;
}

float trunk_length(const Pose& person) { return length(likely_spine(person)); }

}  // namespace posescope
