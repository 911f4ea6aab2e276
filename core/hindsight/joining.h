#pragma once

#include "hindsight/course.h"
#include "pose/detection.h"
#include "tracking/appearance.h"

namespace posescope {

/// Frames on end in which one person was seen.
struct Stretch {
  int forward_id;
  int64_t first_frame;
  int place;                        // The forward pass's track had so many stretches before it.
  std::optional<Heading> before{};  // The same person's last stretch ended like this.
  int person = 0;

  bool is_followed_by(const Stretch& next) const { return next.forward_id == forward_id && next.place == place + 1; }
};

/// Stretches that are known to be of one person.
struct Tracklet {
  std::vector<Stretch> stretches;
  Course course{};
  Appearance appearance{};
  bool starts_crowded = false, ends_crowded = false;  // Someone else was so near that the two could be mixed up.

  void append(Tracklet later);
};

/// After so many seconds, a course says nothing of where somebody is.
constexpr double longest_gap = 4;

/// Nobody is recognised after so many seconds. Light changes, and the more people pass, the more look alike.
constexpr double longest_absence = 30;

/// Joins the tracklets that are of one person, the surest first.
void join_tracklets(std::vector<Tracklet>& tracklets);

}  // namespace posescope
