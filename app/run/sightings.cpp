#include "run/sightings.h"

#include <fmt/format.h>

namespace posescope::app {

void Sightings::write(const Result& result) {
  poses_.at(result.lane) += std::ssize(result.people);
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
  std::vector<std::string> lines;
  for (size_t lane = 0; lane < poses_.size() && poses_.size() > 1; ++lane) {
    lines.push_back(fmt::format("{} on {}: {:.1f} people a frame", header_.lanes[lane].model,
                                header_.lanes[lane].backend,
                                static_cast<double>(poses_[lane]) / static_cast<double>(frames_)));
  }
  if (people_.empty()) {
    lines.emplace_back(lines.empty() ? "Nobody was seen" : "Nobody was seen in the first lane");
  } else if (header_.source.kind == SourceKind::pictures && frames_ > 1) {
    lines.push_back(fmt::format("{} {} seen, in {} of {} pictures", people_.size(),
                                people_.size() == 1 ? "person was" : "people were", peopled_frames_, frames_));
    return lines;
  }
  for (const auto& [id, seen] : people_) {
    // The share is rounded down, so that 100% means every frame.
    lines.push_back(fmt::format("id {}: seen in {}% of frames ({} of {}), from frame {} to {}", id,
                                100 * seen.frames / frames_, seen.frames, frames_, seen.first, seen.last));
  }
  return lines;
}

}  // namespace posescope::app
