#include "inference/process_frame.h"

#include <algorithm>
#include <utility>

namespace posescope {

Result process_frame(FrameContext& context, LaneState& active, TrackerState& tracking, bool smooth,
                     DeviceLock& device_lock) {
  Result result;
  const bool follows = context.found.has_value();
  if (follows) {
    result = active.lane->follow(context.frame, *context.found, device_lock);
  } else {
    const SegmentId before = std::exchange(tracking.segment, context.segment);
    if (before.source != context.segment.source)
      tracking.tracker = Tracker(tracking.tracker.options);  // ids start anew
    const cv::Size size = context.frame.size(), size_before = std::exchange(tracking.size, size);
    if (before.number != context.segment.number || (!size_before.empty() && size_before != size)) {
      tracking.tracker.cut();
      tracking.part_crops.clear();
    }
    result = active.lane->lead(context.frame, tracking.tracker, device_lock);
    context.found = result.people;
  }
  if (std::exchange(active.segment, context.segment) != context.segment)
    active = {active.lane, {}, {}, context.segment};
  if (smooth && context.frame.still) active.lane->flip_average(result, device_lock);
  active.sides.apply(result.people, context.frame.time);
  const Parts unsought = result.parts.without(context.sought);
  if (!follows) {
    context.part_crops = active.lane->find_parts(result, tracking.part_crops, device_lock);
    context.sought = result.parts;
  } else if (PartCrops none; unsought.hands || unsought.face) {  // they were switched on while the frame stood still
    active.lane->find_parts(result, none, device_lock);
  } else {
    active.lane->follow_parts(result, context.part_crops, device_lock);
  }
  if (smooth) active.filter.apply(result.people, context.frame.time, context.frame.image.size());
  return result;
}

}  // namespace posescope
