#include "results/formats/osc_layouts.h"

#include <algorithm>

#include "base/error.h"

namespace posescope {
namespace {

void add_whole_person(const Pose& person, int lane, std::vector<OscMessage>& messages) {
  const auto begin = [&](const std::string& name) -> std::vector<float>& {
    return messages.emplace_back(OscMessage{"/posescope/" + name, {lane, saved_id(person)}}).floats;
  };
  std::vector<float>& pose = begin("person");
  pose.push_back(person.score);
  for (const Keypoint& k : person.keypoints) pose.insert(pose.end(), {k.at.x, k.at.y, k.score});

  const auto add_points = [&](const std::string& name, const Points& points) {
    if (points.empty()) return;
    std::vector<float>& part = begin(name);
    for (const cv::Point3f& point : points) part.insert(part.end(), {point.x, point.y, point.z});
  };
  add_points("world", person.world);
  for (const PointSet& set : point_sets) add_points(set.name, person.*set.points);
  for (const std::vector<Point>& ring : person.mask) {
    // A datagram of macOS holds 9 KB, so a very ragged ring is thinned.
    constexpr size_t most_points = 800;
    std::vector<float>& part = begin("mask");
    for (size_t i = 0; i < ring.size(); i += 1 + ring.size() / most_points)
      part.insert(part.end(), {ring[i].x, ring[i].y});
  }
}

/// Returns who is in each place, or null. People keep their place, and a newcomer takes the first that is empty.
std::vector<const Pose*> seat(const std::vector<Detection>& people, std::vector<std::optional<int>>& last_ids) {
  last_ids.resize(std::max({last_ids.size(), people.size(), size_t{1}}));
  std::vector<const Pose*> seated(last_ids.size()), newcomers;
  for (const Pose& person : people) {
    const size_t place = std::ranges::find(last_ids, person.id) - last_ids.begin();
    if (person.id && place < seated.size() && seated[place] == nullptr)
      seated[place] = &person;
    else
      newcomers.push_back(&person);
  }
  for (const Pose* person : newcomers) {
    const size_t place = std::ranges::find(seated, nullptr) - seated.begin();
    seated[place] = person;
    last_ids[place] = person->id;
  }
  return seated;
}

/// A model's file may name its joints with characters that mean something in an address.
std::string address_word(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter > 127 || std::isalnum(letter) == 0; }, '_');
  return name;
}

float within_unit(float value) { return std::clamp(value, 0.0F, 1.0F); }

void add_joints(const std::string& path, const Pose& person, const Result& result, bool mirror,
                std::vector<OscMessage>& messages) {
  const cv::Size2f size = result.frame.size();
  const auto share = [&](Point pixel) {
    const float x = within_unit((pixel.x + 0.5F) / size.width);
    return Point(mirror ? 1 - x : x, within_unit((pixel.y + 0.5F) / size.height));
  };
  const auto add = [&](const std::string& name, std::vector<float> floats) {
    messages.push_back({path + name, {}, std::move(floats)});
  };
  const Point corner = share(person.box.tl()), opposite = share(person.box.br()), centre = (corner + opposite) / 2;
  add("box", {centre.x, centre.y, std::abs(opposite.x - corner.x), opposite.y - corner.y});
  std::vector<float> pose;
  for (size_t joint = 0; joint < person.keypoints.size(); ++joint) {
    const Point at = share(person.keypoints[joint].at);
    add(address_word(person.skeleton->joints[joint]), {at.x, at.y, within_unit(person.keypoints[joint].score)});
    pose.insert(pose.end(), {at.x, at.y});
  }
  add("pose", pose);
  for (const PointSet& set : point_sets) {
    const Points& points = person.*set.points;
    if (result.parts.*set.part || !points.empty())
      add(fmt::format("{}/present", set.name), {points.empty() ? 0.0F : 1.0F});
    for (size_t i = 0; i < points.size(); ++i) {
      const Point at = share(flat(points[i]));
      add(fmt::format("{}/{}", set.name, i), {at.x, at.y});
    }
  }
}

}  // namespace

std::vector<OscMessage> whole_people(const Result& result) {
  const cv::Size size = result.frame.size();
  std::vector<OscMessage> messages{
      {"/posescope/frame",
       {result.lane, result.frame.index, std::ssize(result.people), size.width, size.height},
       {static_cast<float>(result.frame.time)}}};
  for (const Pose& person : result.people) add_whole_person(person, result.lane, messages);
  return messages;
}

std::vector<OscMessage> JointLayout::messages_of(const Result& result, bool mirror) {
  if (result.frame.size().empty()) fail("the results don't give the size of their frames");
  std::vector<OscMessage> messages;
  for (int place = 1; const Pose* person : seat(result.people, places_[result.lane])) {
    const std::string path = fmt::format("/posescope/lane{}/person{}/", result.lane + 1, place++);
    messages.push_back({path + "present", {}, {person != nullptr ? 1.0F : 0.0F}});
    if (person != nullptr) add_joints(path, *person, result, mirror, messages);
  }
  return messages;
}

}  // namespace posescope
