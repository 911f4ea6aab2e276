#pragma once

#include "inference/engine.h"
#include "inference/process_frame.h"

namespace posescope {

/// Runs every lane on every frame, with the first lane leading. The same frames always give the same poses.
class Pipeline {
 public:
  Pipeline(std::shared_ptr<Engine> engine, const std::vector<LaneSpec>& specs, const PoseOptions& options,
           const Progress& progress = ignore_progress);

  Engine& engine() { return *engine_; }
  Lane& lane(size_t index) { return *lanes_.at(index).lane; }
  const std::vector<LaneState>& lanes() const { return lanes_; }
  Header header(const SourceInfo& source) const;

  /// Returns one result per lane.
  std::vector<Result> process(const Frame& frame, SourceKind kind, const CancelToken& cancel = {},
                              Priority priority = Priority::follower);

  /// Infers the people who were `found` in a frame before. The first lanes keep the poses of their `earlier` results.
  std::vector<Result> follow(std::vector<Detection> found, const std::vector<Result>& earlier,
                             const CancelToken& cancel = {});

  /// Notes that the next frame does not go on from the last.
  void cut() { ++segment_.number; }

 private:
  std::vector<Result> through_lanes(FrameContext context, const CancelToken& cancel, Priority priority);

  std::shared_ptr<Engine> engine_;
  std::vector<LaneState> lanes_;
  TrackerState tracking_;
  SegmentId segment_;
  PoseOptions options_;
};

}  // namespace posescope
