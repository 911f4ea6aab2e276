#include "inference/pipeline.h"

#include "base/error.h"

namespace posescope {

Pipeline::Pipeline(std::shared_ptr<Engine> engine, const std::vector<LaneSpec>& specs, const PoseOptions& options,
                   const Progress& progress)
    : engine_(std::move(engine)), tracking_{Tracker(options.tracking)}, smooth_(options.smooth) {
  engine_->check_names(specs);
  for (const LaneSpec& spec : specs)
    lanes_.push_back({engine_->borrow(spec, lanes_.empty() && options.tracking.boxes.empty(), progress)});
}

Header Pipeline::header(const SourceInfo& source) const {
  Header header{source, {}};
  for (const LaneState& state : lanes_) header.add(state.lane->info());
  return header;
}

std::vector<Result> Pipeline::process(const Frame& frame, SourceKind kind, const CancelToken& cancel,
                                      Priority priority) {
  if (kind == SourceKind::pictures) cut();
  FrameContext context{frame, segment_};
  std::vector<Result> results;
  for (LaneState& state : lanes_) {
    DeviceLock device_lock = engine_->lock_device(state.lane->backend, cancel, priority);
    results.push_back(process_frame(context, state, tracking_, smooth_, device_lock));
    results.back().lane = static_cast<int>(results.size()) - 1;
  }
  return results;
}

void Pipeline::restore_heatmaps(Result& result) {
  Lane& own = lane(result.lane);
  if (own.model->one_stage) return;
  DeviceLock device_lock = engine_->lock_device(own.backend, {});
  Result again = own.follow(result.frame, result.people, device_lock);
  for (size_t i = 0; i < again.people.size(); ++i) result.people[i].heatmaps = std::move(again.people[i].heatmaps);
}

}  // namespace posescope
