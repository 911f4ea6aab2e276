#include "results/result.h"

#include <algorithm>

#include "pose/heads.h"

namespace posescope {

std::vector<std::string> placed_joints(const Pose& person) {
  std::vector<std::string> names;
  for (size_t joint = 0; joint < person.keypoints.size(); ++joint) {
    if (person.keypoints[joint].placed) names.push_back(person.skeleton->joints[joint]);
  }
  return names;
}

Result repeated_in(const Frame& frame, Result earlier) {
  earlier.frame = frame;
  earlier.ms = {};
  earlier.repeated = true;
  return earlier;
}

std::vector<Sample> samples_of(const Result& result) {
  std::vector<Sample> samples;
  for (const Detection& person : result.people)
    samples
        .emplace_back(Sample{.id = saved_id(person),
                             .frame = result.frame.index,
                             .time = result.frame.time,
                             .size = result.frame.size(),
                             .repeated = result.repeated})
        .measure(person);
  return samples;
}

void change_people(Result& result, const std::function<void(std::vector<Detection>&)>& change) {
  std::vector<Circle> gone = heads_of(result.people);
  change(result.people);
  for (const Detection& person : result.people) std::erase(gone, head_of(person));
  std::ranges::copy(gone, std::back_inserter(result.removed_heads));
}

void remove_parts(Result& result, const Parts& parts) {
  result.parts = result.parts.without(parts);
  for (Pose& person : result.people) {
    if (parts.world) person.world.clear();
    if (parts.mask) person.mask.clear();
    for (const PointSet& set : point_sets) {
      if (parts.*set.part) (person.*set.points).clear();
    }
  }
}

Parts Header::parts() const {
  Parts any;
  for (const LaneInfo& lane : lanes) {
    for (const auto& [name, part] : all_parts) any.*part |= lane.parts.*part;
  }
  return any;
}

void round_as_saved(Result& result) {
  const auto round = [](float& value, double resolution) { value = static_cast<float>(rounded(value, resolution)); };
  result.frame.time = rounded(result.frame.time, saved_resolution::time);
  for (Detection& person : result.people) {
    round(person.score, saved_resolution::score);
    for (float* value : {&person.box.x, &person.box.y, &person.box.width, &person.box.height})
      round(*value, saved_resolution::box);
    for (Keypoint& joint : person.keypoints) {
      round(joint.at.x, saved_resolution::joint);
      round(joint.at.y, saved_resolution::joint);
      round(joint.score, saved_resolution::score);
      round(joint.hint, depth_resolution);
    }
    const auto round_all = [&](Points& points, double resolution) {
      for (cv::Point3f& point : points) {
        for (float* value : {&point.x, &point.y, &point.z}) round(*value, resolution);
      }
    };
    round_all(person.world, saved_resolution::world);
    for (const PointSet& set : point_sets) round_all(person.*set.points, saved_resolution::part);
    for (std::vector<Point>& ring : person.mask) {
      for (Point& point : ring) {
        for (float* value : {&point.x, &point.y}) round(*value, saved_resolution::outline);
      }
    }
  }
}

}  // namespace posescope
