#pragma once

#include "commands.h"
#include "inference/disagreement.h"

// What each lane makes of a whole clip, with no labels to go by.
namespace posescope::app {

struct ClipLane {
  double people_a_frame = 0;

  /// How far an unsmoothed joint lies from the line between its places in the frames before and after, in pixels. It is
  /// the median over all people and frames.
  std::optional<double> jitter_px{};

  // The rest sets it against the first lane.
  Disagreement disagreement{};
  std::optional<double> distance_px{};  // The median over the frames.
  int64_t frames_people_differ = 0, frames_apart = 0;
};

struct Clip {
  /// Two lanes are plainly apart past this severity: the joints by a twentieth of the body, which is half a head.
  static constexpr double apart = 0.05;

  int64_t frames = 0;
  bool is_whole = false;
  std::string fault{};  // Why a lane stopped on the way, or "".
  std::vector<ClipLane> lanes{};

  /// Tells whether a lane is never plainly apart from the first, and mostly no further from it than that one jitters.
  bool is_within_the_noise(size_t lane) const;
};

/// Without a count of frames, it stops after a minute's work.
Clip compare_on_clip(const std::vector<LaneSpec>& specs, const FrameOptions& options);

}  // namespace posescope::app
