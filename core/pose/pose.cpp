#include "pose/pose.h"

#include <algorithm>
#include <numeric>

namespace posescope {

const Keypoint* Pose::joint(Joint which) const {
  const int index = skeleton->find(which);
  return index < 0 ? nullptr : &keypoints[index];
}

std::optional<Point> Pose::seen(Joint which, float confidence) const {
  const Keypoint* keypoint = joint(which);
  if (keypoint != nullptr && keypoint->score >= confidence) return keypoint->at;
  return std::nullopt;
}

Torso::Torso(const Pose& person, float confidence)
    : left_shoulder(person.seen(Joint::left_shoulder, confidence)),
      right_shoulder(person.seen(Joint::right_shoulder, confidence)),
      left_hip(person.seen(Joint::left_hip, confidence)),
      right_hip(person.seen(Joint::right_hip, confidence)) {
  if (left_shoulder && right_shoulder) neck = (*left_shoulder + *right_shoulder) / 2;
  if (left_hip && right_hip) pelvis = (*left_hip + *right_hip) / 2;
  if (left_shoulder && left_hip) sides.push_back(*left_shoulder - *left_hip);
  if (right_shoulder && right_hip) sides.push_back(*right_shoulder - *right_hip);
}

Point Torso::spine() const { return sides.empty() ? Point() : (sides.front() + sides.back()) / 2; }

float Torso::longest_side() const {
  float longest = 0;
  for (const Point side : sides) longest = std::max(longest, static_cast<float>(cv::norm(side)));
  return longest;
}

void exchange_sides(Pose& person, const std::function<bool(int)>& is_chosen) {
  for (int joint = 0; joint < std::ssize(person.keypoints); ++joint) {
    const int twin = person.skeleton->opposite(joint);
    if (twin <= joint || (is_chosen && !is_chosen(joint))) continue;
    std::swap(person.keypoints[joint], person.keypoints[twin]);
    if (!person.world.empty()) std::swap(person.world[joint], person.world[twin]);
  }
  if (!is_chosen) std::swap(person.left_hand, person.right_hand);
}

void rescale(Pose& person, float factor) {
  const Point to_corner(0.5F, 0.5F);  // Pixel centres are at whole numbers.
  const auto moved = [&](Point at) { return (at + to_corner) * factor - to_corner; };
  for (Keypoint& joint : person.keypoints) joint.at = moved(joint.at);
  person.box = {moved(person.box.tl()), person.box.size() * factor};
  Lens& lens = person.measures.lens;
  lens = {moved(lens.centre), lens.focal_length * factor};
  for (const PointSet& set : point_sets) {
    for (cv::Point3f& point : person.*set.points)
      point = {moved(flat(point)).x, moved(flat(point)).y, point.z * factor};
  }
  for (std::vector<Point>& ring : person.mask) std::ranges::transform(ring, ring.begin(), moved);
}

void hide_outside(Pose& person, cv::Size frame) {
  for (Keypoint& k : person.keypoints) {
    if (std::isfinite(k.at.x + k.at.y) && !inside(k.at, frame)) k.score = 0;
  }
  person.box = box_around(person.keypoints);
  const Point last = Point(cv::Point(frame)) - Point(0.5F, 0.5F);
  for (std::vector<Point>& ring : person.mask) {
    for (Point& point : ring) point = {std::clamp(point.x, -0.5F, last.x), std::clamp(point.y, -0.5F, last.y)};
  }
}

Box box_around(const std::vector<Keypoint>& keypoints) {
  const auto seen = [](const Keypoint& k) { return k.score >= default_confidence; };
  const bool all = std::ranges::count_if(keypoints, seen) < 3;
  Point low(INFINITY, INFINITY), high = -low;
  for (const Keypoint& k : keypoints) {
    if (!all && !seen(k)) continue;
    low = {std::min(low.x, k.at.x), std::min(low.y, k.at.y)};
    high = {std::max(high.x, k.at.x), std::max(high.y, k.at.y)};
  }
  return low.x <= high.x ? Box(low, high) : Box();
}

float size_of(const Pose& person) { return std::max(person.box.width, person.box.height); }

Box body_box(const Pose& person) {
  return expanded(person.box, std::max({0.08F * size_of(person), 0.6F * head_box(person).width, 4.0F}));
}

Box head_box(const Pose& person) {
  std::vector<Keypoint> seen;
  for (const Joint joint : head_joints) {
    if (const std::optional<Point> at = person.seen(joint)) seen.push_back({*at, 1});
  }
  return box_around(seen);
}

Circle head_of(const Pose& person) {
  std::vector<Keypoint> joints;
  for (const Joint joint : head_joints) {
    if (const Keypoint* k = person.joint(joint)) joints.push_back(*k);
  }
  if (joints.size() < head_joints.size()) return {centre_of(person.box), size_of(person) / 2};
  const Box box = box_around(joints);
  double side = 1.5 * std::max(box.width, box.height);
  // From the side or from behind, those joints can lie close together.
  if (const std::optional<Point> neck = Torso(person).neck) side = std::max(side, cv::norm(*neck - centre_of(box)));
  return {centre_of(box), static_cast<float>(side / 2)};
}

bool partly_clear(const Pose& person) {
  const auto unseen = [&](Joint which) {
    const Keypoint* joint = person.joint(which);
    return joint != nullptr && joint->score < default_confidence;
  };
  const std::array head{Joint::nose, Joint::left_ear, Joint::right_ear};
  if (std::ranges::all_of(head, unseen) && std::ranges::all_of(Torso::corners, unseen)) return false;
  std::vector<float> best(std::min<size_t>(person.keypoints.size(), 5)), all;
  for (const Keypoint& k : person.keypoints) all.push_back(std::isnan(k.score) ? 0 : k.score);
  std::ranges::partial_sort_copy(all, best, std::greater());
  return std::accumulate(best.begin(), best.end(), 0.0F) >= 0.5F * static_cast<float>(best.size());
}

}  // namespace posescope
