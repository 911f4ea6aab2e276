#include "inference/process_frame.h"

#include <algorithm>
#include <utility>

namespace posescope {

Result step(Moment& moment, ActiveLane& active, Tracking& tracking, bool smooth, Turn& turn) {
  Result result;
  const bool follows = moment.found.has_value();
  if (follows) {
    result = active.lane->follow(moment.frame, *moment.found, turn);
  } else {
    const Scene before = std::exchange(tracking.scene, moment.scene);
    if (before.source != moment.scene.source) tracking.tracker = Tracker(tracking.tracker.options);  // ids start anew
    const cv::Size size = moment.frame.size(), size_before = std::exchange(tracking.size, size);
    if (before.number != moment.scene.number || (!size_before.empty() && size_before != size)) {
      tracking.tracker.cut();
      tracking.close_ups.clear();
    }
    result = active.lane->lead(moment.frame, tracking.tracker, turn);
    moment.found = result.people;
  }
  if (std::exchange(active.scene, moment.scene) != moment.scene) active = {active.lane, {}, {}, moment.scene};
  if (smooth && moment.frame.still) active.lane->average_looks(result, turn);
  active.sides.apply(result.people, moment.frame.time);
  const Parts unsought = result.parts.without(moment.sought);
  if (!follows) {
    moment.close_ups = active.lane->find_close_ups(result, tracking.close_ups, turn);
    moment.sought = result.parts;
  } else if (CloseUpCrops none; unsought.hands || unsought.face) {  // they were switched on while the frame stood still
    active.lane->find_close_ups(result, none, turn);
  } else {
    active.lane->follow_close_ups(result, moment.close_ups, turn);
  }
  if (smooth) active.smoother.apply(result.people, moment.frame.time, moment.frame.image.size());
  return result;
}

}  // namespace posescope
