#include "pose/pose.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace posescope {

const Keypoint* Pose::joint(std::string_view name) const {
  const int index = skeleton->find(name);
  return index < 0 ? nullptr : &keypoints[index];
}

const Keypoint* Pose::landmark(const std::string& name) const {
  // These are MediaPipe's name for the big toe, and OpenCap's markers on the fifth metatarsal and the calcaneus.
  constexpr std::array<std::pair<std::string_view, const char*>, 3> others{
      {{"_big_toe", "_foot_index"}, {"_small_toe", "_5meta"}, {"_heel", "_calc"}}};
  if (const Keypoint* own = joint(name)) return own;
  for (const auto& [usual, other] : others) {
    if (name.ends_with(usual)) return joint(name.substr(0, name.size() - usual.size()) + other);
  }
  return nullptr;
}

const Keypoint* Pose::seen_joint(std::string_view name) const {
  const Keypoint* k = joint(name);
  return k != nullptr && k->score >= default_confidence ? k : nullptr;
}

void rescale(Pose& person, float factor) {
  const Point to_corner(0.5F, 0.5F);  // Pixel centres are at whole numbers.
  const auto moved = [&](Point at) { return (at + to_corner) * factor - to_corner; };
  for (Keypoint& joint : person.keypoints) joint.at = moved(joint.at);
  person.box = {moved(person.box.tl()), person.box.size() * factor};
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
  for (const std::string& name : std::span(coco_joints()).first(5)) {
    if (const Keypoint* k = person.seen_joint(name)) seen.push_back(*k);
  }
  return box_around(seen);
}

Circle head_of(const Pose& person) {
  std::vector<Keypoint> joints;  // These are the nose, the eyes and the ears.
  for (const std::string& name : std::span(coco_joints()).first(5)) {
    if (const Keypoint* k = person.joint(name)) joints.push_back(*k);
  }
  if (joints.size() < 5) return {centre_of(person.box), std::max(person.box.width, person.box.height) / 2};
  const Box box = box_around(joints);
  double side = 1.5 * std::max(box.width, box.height);
  // From the side or from behind, those joints can lie close together.
  const Keypoint *left = person.seen_joint("left_shoulder"), *right = person.seen_joint("right_shoulder");
  if (left != nullptr && right != nullptr) side = std::max(side, cv::norm((left->at + right->at) / 2 - centre_of(box)));
  return {centre_of(box), static_cast<float>(side / 2)};
}

bool partly_clear(const Pose& person) {
  const auto unseen = [&](const char* name) {
    const Keypoint* joint = person.joint(name);
    return joint != nullptr && joint->score < default_confidence;
  };
  const std::array middle{"nose", "left_ear", "right_ear", "left_shoulder", "right_shoulder", "left_hip", "right_hip"};
  if (std::ranges::all_of(middle, unseen)) return false;
  std::vector<float> best(std::min<size_t>(person.keypoints.size(), 5)), all;
  for (const Keypoint& k : person.keypoints) all.push_back(std::isnan(k.score) ? 0 : k.score);
  std::ranges::partial_sort_copy(all, best, std::greater());
  return std::accumulate(best.begin(), best.end(), 0.0F) >= 0.5F * static_cast<float>(best.size());
}

}  // namespace posescope
