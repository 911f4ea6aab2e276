#include "pose/person.h"

#include <algorithm>
#include <numeric>

namespace posescope {

Point rotated(Point p, float angle) {
  return {p.x * std::cos(angle) - p.y * std::sin(angle), p.x * std::sin(angle) + p.y * std::cos(angle)};
}

int Skeleton::find(std::string_view name) const {
  const auto found = std::ranges::find(joints, name);
  return found == joints.end() ? -1 : static_cast<int>(found - joints.begin());
}

Side Skeleton::side(int joint) const {
  const auto has = [&](const char* word) { return joints[joint].find(word) != std::string::npos; };
  return has("left") ? Side::left : has("right") ? Side::right : Side::middle;
}

bool Skeleton::on_the_head(int joint) const {
  const std::string words = "_" + joints[joint];
  return std::ranges::any_of(std::array{"_nose", "_eye", "_ear", "_mouth", "_face"},
                             [&](const char* word) { return words.find(word) != std::string::npos; });
}

int Skeleton::opposite(int joint) const {
  if (side(joint) == Side::middle) return joint;
  const std::string own = side(joint) == Side::left ? "left" : "right";
  std::string name = joints[joint];
  const int other = find(name.replace(name.find(own), own.size(), own == "left" ? "right" : "left"));
  return other < 0 ? joint : other;
}

const std::vector<std::string>& coco_joints() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all{"nose"};
    for (const std::string part : {"eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle"})
      all.insert(all.end(), {"left_" + part, "right_" + part});
    return all;
  }();
  return names;
}

Point Crop::to_frame(Point unit) const {
  return centre + rotated({(unit.x - 0.5F) * size.width, (unit.y - 0.5F) * size.height}, angle);
}

Point Crop::from_frame(Point pixel) const {
  const Point upright = rotated(pixel - centre, -angle);
  return {upright.x / size.width + 0.5F, upright.y / size.height + 0.5F};
}

Tensor Heatmaps::probabilities() const {
  Tensor dense = maps.clone();
  for (float& value : std::span(dense.floats(), dense.size()))
    value = std::isfinite(value) ? probability(value) : value;
  return dense;
}

const Keypoint* Person::joint(std::string_view name) const {
  const int index = skeleton->find(name);
  return index < 0 ? nullptr : &keypoints[index];
}

const Keypoint* Person::landmark(const std::string& name) const {
  // MediaPipe's name for the first, and OpenCap's markers on the fifth metatarsal and the calcaneus.
  constexpr std::array<std::pair<std::string_view, const char*>, 3> others{
      {{"_big_toe", "_foot_index"}, {"_small_toe", "_5meta"}, {"_heel", "_calc"}}};
  if (const Keypoint* own = joint(name)) return own;
  for (const auto& [usual, other] : others) {
    if (name.ends_with(usual)) return joint(name.substr(0, name.size() - usual.size()) + other);
  }
  return nullptr;
}

const Keypoint* Person::seen_joint(std::string_view name) const {
  const Keypoint* k = joint(name);
  return k != nullptr && k->score >= default_confidence ? k : nullptr;
}

bool has_id(const std::vector<Person>& people, int id) { return std::ranges::count(people, id, &Person::id) > 0; }

Person with_sides_exchanged(const Person& person) {
  Person exchanged{.box = person.box, .skeleton = person.skeleton};
  for (int joint = 0; joint < std::ssize(person.keypoints); ++joint)
    exchanged.keypoints.push_back(person.measured()[person.skeleton->opposite(joint)]);
  return exchanged;
}

void rescale(Person& person, float factor) {
  const Point to_corner(0.5F, 0.5F);  // pixel centres are at whole numbers
  const auto moved = [&](Point at) { return (at + to_corner) * factor - to_corner; };
  for (Keypoint& joint : person.keypoints) joint.at = moved(joint.at);
  person.box = {moved(person.box.tl()), person.box.size() * factor};
  for (const PointSet& set : point_sets) {
    for (cv::Point3f& point : person.*set.points)
      point = {moved(flat(point)).x, moved(flat(point)).y, point.z * factor};
  }
  for (std::vector<Point>& ring : person.mask) std::ranges::transform(ring, ring.begin(), moved);
}

void hide_outside(Person& person, cv::Size frame) {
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

Box head_box(const Person& person) {
  std::vector<Keypoint> seen;
  for (const std::string& name : std::span(coco_joints()).first(5)) {
    if (const Keypoint* k = person.seen_joint(name)) seen.push_back(*k);
  }
  return box_around(seen);
}

Circle head_of(const Person& person) {
  std::vector<Keypoint> joints;  // the nose, the eyes and the ears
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

bool partly_clear(const Person& person) {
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

std::optional<float> joint_distance(const Person& a, const Person& b, size_t joint) {
  const int other = a.skeleton == b.skeleton ? static_cast<int>(joint) : b.skeleton->find(a.skeleton->joints[joint]);
  if (other < 0 || a.measured()[joint].score < default_confidence) return std::nullopt;
  const auto distance = static_cast<float>(cv::norm(a.measured()[joint].at - b.measured()[other].at));
  return std::isnan(distance) ? INFINITY : distance;
}

std::vector<float> joint_distances(const Person& a, const Person& b) {
  std::vector<float> distances;
  for (size_t joint = 0; joint < a.keypoints.size(); ++joint) {
    if (const auto distance = joint_distance(a, b, joint)) distances.push_back(*distance);
  }
  return distances;
}

std::optional<double> mean_distance(const std::vector<Person>& a, const std::vector<Person>& b) {
  double sum = 0, joints = 0;
  for (const Person& person : a) {
    const auto other = std::ranges::find(b, person.id, &Person::id);
    if (other == b.end()) continue;
    for (const float distance : joint_distances(person, *other)) {
      sum += distance;
      ++joints;
    }
  }
  return joints > 0 ? std::optional(sum / joints) : std::nullopt;
}

}  // namespace posescope
