#include "run/sightings.h"

#include <fmt/format.h>

namespace posescope::app {

void Sightings::write(const Result& result) {
  if (result.lane != 0) return;
  ++frames_;
  peopled_frames_ += result.people.empty() ? 0 : 1;
  for (const Pose& person : result.people) {
    Seen& seen = people_.try_emplace(saved_id(person), Seen{result.frame.index}).first->second;
    seen.last = result.frame.index;
    ++seen.frames;
  }
}

std::vector<std::string> Sightings::lines() const {
  if (people_.empty()) return {"Nobody was seen"};
  if (kind_ == SourceKind::pictures && frames_ > 1) {
    return {fmt::format("{} {} seen, in {} of {} pictures", people_.size(),
                        people_.size() == 1 ? "person was" : "people were", peopled_frames_, frames_)};
  }
  std::vector<std::string> lines;
  for (const auto& [id, seen] : people_) {
    // The share is rounded down, so that 100% means every frame.
    lines.push_back(fmt::format("id {}: seen in {}% of frames ({} of {}), from frame {} to {}", id,
                                100 * seen.frames / frames_, seen.frames, frames_, seen.first, seen.last));
  }
  return lines;
}

}  // namespace posescope::app
