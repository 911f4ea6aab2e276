#include "inference/pipeline.h"

#include "base/error.h"

namespace posescope {

Pipeline::Pipeline(std::shared_ptr<Engine> engine, const std::vector<LaneSpec>& specs, const PoseOptions& options,
                   const Progress& progress)
    : engine_(std::move(engine)), tracking_{IdTracker(options.tracking)}, options_(options) {
  engine_->check_names(specs);
  for (const LaneSpec& spec : specs)
    lanes_.push_back(
        {engine_->borrow(spec, lanes_.empty() && options.tracking.boxes.empty(), progress, options.parts)});
}

Header Pipeline::header(const SourceInfo& source) const {
  Header header{source, {}};
  for (const LaneState& state : lanes_) header.add(state.lane->info(options_.parts));
  return header;
}

std::vector<Result> Pipeline::process(const Frame& frame, SourceKind kind, const CancelToken& cancel,
                                      Priority priority) {
  if (kind == SourceKind::pictures) cut();
  return through_lanes({frame, segment_, options_.parts}, cancel, priority);
}

std::vector<Result> Pipeline::follow(std::vector<Detection> found, const std::vector<Result>& earlier,
                                     const CancelToken& cancel) {
  const Frame& frame = earlier.at(0).frame;
  if (frame.still) cut();
  std::vector<Result> results =
      through_lanes({frame, segment_, options_.parts, std::move(found)}, cancel, Priority::follower);
  for (size_t i = 0; i < earlier.size(); ++i) restore_poses(results[i], earlier[i]);
  return results;
}

std::vector<Result> Pipeline::through_lanes(FrameContext context, const CancelToken& cancel, Priority priority) {
  std::vector<Result> results;
  for (LaneState& state : lanes_) {
    DeviceLock device_lock = engine_->lock_device(state.lane->backend, cancel, priority);
    results.push_back(process_frame(context, state, tracking_, options_.smooth, device_lock));
    results.back().lane = static_cast<int>(results.size()) - 1;
  }
  return results;
}

}  // namespace posescope
