#include "results/excerpt.h"

namespace posescope {
namespace {

void take_measures(Pose& person, int64_t frame, const Motion& remeasured) {
  const auto track = remeasured.find(saved_id(person));
  if (track == remeasured.end()) return;
  const auto sample = std::ranges::lower_bound(track->second, frame, {}, &Sample::frame);
  if (sample == track->second.end() || sample->frame != frame) return;
  const Pose& measured = *sample->body;
  // The pose may have been scaled to a copy of its video, and its lens with it.
  const Lens lens = person.measures.in_space ? person.measures.lens : measured.measures.lens;
  person.measures = measured.measures;
  person.measures.lens = lens;
  person.yaw = measured.yaw;
  for (size_t joint = 0; joint < person.keypoints.size(); ++joint)
    person.keypoints[joint].depth = measured.keypoints.at(joint).depth;
}

}  // namespace

Header Excerpt::of(Header header) const {
  header.names = corrected(header.names, corrections);
  std::erase_if(header.names, [&](const auto& entry) { return person && entry.first != person; });
  header.measuring = corrected(header.measuring, corrections);
  // A height that is given now is that person's. One that came with the results stays whose it was.
  std::optional<Scale>& scale = header.measuring.scale;
  const bool is_given = std::ranges::count(corrections, Correction::Kind::scale, &Correction::kind) > 0;
  if (is_given && scale && !scale->line && !scale->person) scale->person = person;
  header.has_placed_joints |= std::ranges::count(corrections, Correction::Kind::place, &Correction::kind) > 0;
  for (LaneInfo& lane : header.lanes) lane.parts = lane.parts.without(unwanted_parts);
  return header;
}

std::vector<Result> Excerpt::of(std::vector<Result> results) const {
  if (results.empty() || !period.begun(results[0].frame.time)) return {};
  for (Result& result : results) {
    remove_parts(result, unwanted_parts);
    change_people(result, [&](std::vector<Detection>& people) {
      correct(people, result.frame.index, corrections, result.lane == 0 ? Correcting::ids_and_joints : Correcting::ids);
      std::erase_if(people, [&](const Detection& one) { return person && one.id != person; });
    });
    for (Detection& one : result.people) {
      if (remeasured && result.lane == 0) take_measures(one, result.frame.index, *remeasured);
      one.measures.keeps_to_picture = picture_angles;
    }
  }
  return results;
}

}  // namespace posescope
