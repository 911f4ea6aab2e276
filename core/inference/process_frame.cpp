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

  if (new_source) tracking.tracker = IdTracker(tracking.tracker.options);  // Ids start again from 1.
  if (jumped || resized) {
    tracking.tracker.cut();
    tracking.part_crops.clear();
  }
}

}  // namespace

Result process_frame(FrameContext& context, LaneState& state, TrackerState& tracking, bool smooth,
                     DeviceLock& device_lock) {
  const Frame& frame = context.frame;
  Lane& lane = *state.lane;
  const bool leads = !context.part_crops;
  lane.prepare_parts(context.parts);
  if (leads) notice_jump(context, tracking);
  Result result =
      context.found ? lane.follow(frame, *context.found, device_lock) : lane.lead(frame, tracking.tracker, device_lock);
  if (!context.found) context.found = result.people;
  result.parts = lane.parts_given(context.parts);

  // The filters start anew in each segment.
  if (state.segment != context.segment) state = {.lane = state.lane, .segment = context.segment};
  if (smooth && frame.still) lane.flip_average(result, device_lock);
  state.sides.apply(result.people, frame.time);
  if (!frame.still) state.yaws.apply(result.people);

  if (leads)
    context.part_crops = lane.find_parts(result, tracking.part_crops, device_lock);
  else
    lane.follow_parts(result, *context.part_crops, device_lock);

  if (smooth) state.filter.apply(result.people, frame.time, frame.image.size());
  return result;
}

void restore_poses(Result& again, const Result& before) {
  std::vector<Detection> people = before.people;
  for (Detection& person : people) {
    const Detection* seen = find_same_person(again.people, person);
    if (seen == nullptr) continue;
    person.crop = seen->crop;
    person.next_crop = seen->next_crop;
    person.heatmaps = seen->heatmaps;
    person.unsmoothed = seen->measured();
    if (!before.parts.world) person.world = seen->world;
    if (!before.parts.mask) person.mask = seen->mask;
    for (const PointSet& set : point_sets) {
      if (!(before.parts.*set.part)) person.*set.points = seen->*set.points;
    }
  }
  const Parts wanted = again.parts;
  again.people = std::move(people);
  remove_parts(again, before.parts.without(wanted));
  // The search was not repeated, but it is part of what this frame costs.
  again.ms.search = before.ms.search;
  again.ms.total += before.ms.search;
}

}  // namespace posescope
