#pragma once

#include "inference/lane.h"
#include "inference/segment.h"
#include "tracking/sides.h"
#include "tracking/smoothing.h"

namespace posescope {

struct PoseOptions {
  TrackerOptions tracking;
  bool smooth = true;
};

/// A frame on its way through a set of lanes.
struct Moment {
  Frame frame;
  Scene scene;
  std::optional<std::vector<Person>> found;  // by the lane that came first, unsmoothed
  Parts sought{};                            // by that lane, which found these
  CloseUpCrops close_ups{};
  std::optional<std::vector<Circle>> faces{};  // for privacy, around those who were found
};

/// What the set remembers from frame to frame.
struct Tracking {
  Tracker tracker;
  Scene scene;
  cv::Size size{};
  CloseUpCrops close_ups{};  // for the next frame
};

/// What one lane of it remembers.
struct ActiveLane {
  std::shared_ptr<Lane> lane;
  Sides sides;
  Smoother smoother;
  Scene scene;
};

/// Takes a frame through one lane, for `run`, the live session and exports alike. The first lane to get a moment finds
/// its people, and only that one touches `tracking`. The others look at the same people.
Result step(Moment& moment, ActiveLane& active, Tracking& tracking, bool smooth, Turn& turn);

}  // namespace posescope
