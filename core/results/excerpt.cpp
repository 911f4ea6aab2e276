#include "results/excerpt.h"

namespace posescope {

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
  }
  return results;
}

}  // namespace posescope
