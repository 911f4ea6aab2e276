#include "inference/process_frame.h"

#include <algorithm>
#include <utility>

namespace posescope {
namespace {

/// Makes the tracker forget its people if this frame does not go on from the last one.
void notice_jump(const FrameContext& context, TrackerState& tracking) {
  const cv::Size size = context.frame.size();
  const bool new_source = tracking.segment.source != context.segment.source;
  const bool jumped = tracking.segment.number != context.segment.number;
  const bool resized = !tracking.size.empty() && tracking.size != size;
  tracking.segment = context.segment;
  tracking.size = size;

  if (new_source) tracking.tracker = Tracker(tracking.tracker.options);  // Ids start again from 1.
  if (jumped || resized) {
    tracking.tracker.cut();
    tracking.part_crops.clear();
  }
}

/// Adds the hands and faces of a lane that follows, through the leader's crops where it has them.
void add_parts_as_follower(const FrameContext& context, Lane& lane, Result& result, DeviceLock& device_lock) {
  const Parts unsought = result.parts.without(context.sought);
  if (unsought.hands || unsought.face) {
    // They were switched on while the frame stood still, so the leader has not searched it for them.
    PartCrops none_tracked;
    lane.find_parts(result, none_tracked, device_lock);
  } else {
    lane.follow_parts(result, context.part_crops, device_lock);
  }
}

}  // namespace

Result process_frame(FrameContext& context, LaneState& state, TrackerState& tracking, bool smooth,
                     DeviceLock& device_lock) {
  const Frame& frame = context.frame;
  Lane& lane = *state.lane;
  const bool leads = !context.found;

  Result result;
  if (leads) {
    notice_jump(context, tracking);
    result = lane.lead(frame, tracking.tracker, device_lock);
    context.found = result.people;
  } else {
    result = lane.follow(frame, *context.found, device_lock);
  }

  // The filters start anew in each segment.
  if (state.segment != context.segment) state = {.lane = state.lane, .segment = context.segment};
  if (smooth && frame.still) lane.flip_average(result, device_lock);
  state.sides.apply(result.people, frame.time);

  if (leads) {
    context.part_crops = lane.find_parts(result, tracking.part_crops, device_lock);
    context.sought = result.parts;
  } else {
    add_parts_as_follower(context, lane, result, device_lock);
  }

  if (smooth) state.filter.apply(result.people, frame.time, frame.image.size());
  return result;
}

}  // namespace posescope
