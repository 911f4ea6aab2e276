#pragma once

#include "engine/engine.h"
#include "engine/step.h"
#include "results/excerpt.h"

namespace posescope {

/// Every lane on every frame, with the first lane leading. The same frames always give the same poses.
class Pipeline {
 public:
  Pipeline(std::shared_ptr<Engine> engine, const std::vector<LaneSpec>& specs, const PoseOptions& options,
           const Progress& progress = ignore_progress);

  Engine& engine() { return *engine_; }
  Lane& lane(size_t index) { return *lanes_.at(index).lane; }
  const std::vector<ActiveLane>& lanes() const { return lanes_; }
  Header header(const SourceInfo& source) const;

  /// One result per lane.
  std::vector<Result> process(const Frame& frame, SourceKind kind, const CancelToken& cancel = {},
                              Rank rank = Rank::follower);

  /// Gives a lane's own earlier result its heatmaps back, by looking through the same crops.
  void restore_heatmaps(Result& result);

  /// The next frame does not follow from the last.
  void cut() { ++scene_.number; }

 private:
  std::shared_ptr<Engine> engine_;
  std::vector<ActiveLane> lanes_;
  Tracking tracking_;
  Scene scene_;
  bool smooth_;
};

using FrameProcessor = std::function<std::vector<Result>(const Frame&)>;

/// What to do after a frame.
enum class Next { go_on, enough, interrupt };

/// Writes the results of every frame of the period, finishes the writers, and returns the count. `after_frame` is told
/// the count so far, and `tell` what the writers have to say. A fault keeps what a live source gave, which can't be had
/// again.
int64_t process_all(Source& source, Period period, const FrameProcessor& process, const Writers& writers,
                    const std::function<Next(int64_t)>& after_frame, const Warn& tell);

}  // namespace posescope
