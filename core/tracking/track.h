#pragma once

#include "pose/detection.h"
#include "tracking/appearance.h"

namespace posescope {

/// A track is a person's newest detection, with the evidence that they are really there. Only the tracker and the
/// search for people use it.
struct Track : Detection {
  /// This is the time of the last sign, apart from the pose network's word, that somebody is there.
  double last_confirmed = 0;

  /// These are the colours that lay under the pose when a detector last saw its head.
  std::shared_ptr<const Appearance> detected_colours{};

  /// This was their next crop when they were last seen clearly. The crops of a fading track drift and shrink.
  std::optional<Crop> clear_crop{};

  /// Someone who still competes for a place is tracked, but not reported.
  bool has_place = true;

  /// Returns this track, moved on to a newer detection of its person.
  Track continued_by(Detection newer) const {
    newer.id = id;
    return {std::move(newer), last_confirmed, detected_colours, clear_crop};
  }
};

inline std::vector<Detection> detections_of(const std::vector<Track>& tracks) { return {tracks.begin(), tracks.end()}; }

}  // namespace posescope
