#pragma once

#include "inference/engine.h"
#include "inference/scene.h"
#include "tracking/repeats.h"

namespace posescope {

/// Runs every lane on every frame, in order. The same frames always give the same poses.
class Pipeline {
 public:
  Pipeline(std::shared_ptr<Engine> engine, const std::vector<LaneSpec>& specs, const PoseOptions& options,
           const Progress& progress = ignore_progress);

  const PoseOptions options;

  Engine& engine() { return *engine_; }
  Lane& lane(size_t index) { return *lanes_.at(index).lane; }
  const std::vector<LaneState>& lanes() const { return lanes_; }
  Header header(const SourceInfo& source) const;

  /// Returns one result per lane.
  std::vector<Result> process(const Frame& frame, SourceKind kind, const CancelToken& cancel = {});

  /// Does the same, but a frame that only repeats the last gets that one's results, with no inference.
  std::vector<Result> process_once(const Frame& frame, SourceKind kind, const CancelToken& cancel = {});

  /// Returns how many frames `look_ahead` infers side by side. It must not be called where that is 1.
  size_t frames_at_once() const { return frames_at_once_; }

  /// Infers the frames that `process_once` will get next, side by side. That changes no result, but only the times.
  void look_ahead(std::span<const Frame> coming, SourceKind kind);

  /// Returns each lane's `saved` result with the heatmaps and parts that it lacks. The lanes search for nobody: they
  /// take the crops and ids of their `unsmoothed` results.
  std::vector<Result> complete(std::vector<Result> saved, const std::vector<Result>& unsmoothed,
                               const CancelToken& cancel = {});

  /// Notes that the next frame does not go on from the last.
  void cut() { ++segment_; }

 private:
  std::vector<Result> through_lanes(Round round, const CancelToken& cancel, Priority priority);

  std::shared_ptr<Engine> engine_;
  std::vector<LaneState> lanes_;
  std::unique_ptr<Scene> scene_;
  int64_t segment_ = 0, rounds_ = 0;
  size_t frames_at_once_ = 1;
  RepeatFinder repeats_;
  FilmClock clock_;
  std::map<int64_t, Result> seen_ahead_;  // These go by their frames' numbers.
  std::vector<Result> last_;
};

}  // namespace posescope
