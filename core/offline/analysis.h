#pragma once

#include <condition_variable>
#include <mutex>

#include "inference/engine.h"
#include "inference/scene.h"
#include "media/source_spec.h"
#include "offline/frame_loop.h"
#include "offline/track_table.h"
#include "results/result_file.h"

namespace posescope {

/// An analysis is the poses of a whole source in one lane, exactly as `run` gives them. They wait in a temporary file,
/// and only their joints and angles take memory. Saved results are an analysis whose inference is over. One thread does
/// the work, and any may read.
class Analysis {
 public:
  /// Says what is analysed, and how.
  struct Subject {
    SourceSpec source;
    SourceInfo info;  // This describes the source as it was opened. No other file may take its place.
    LaneSpec lane{};
    PoseOptions options{};
    fs::path saved_path{};  // Saved results were read from here, and have no `lane` or `options`.
    std::string saved_digest{};
  };
  struct Status {
    int64_t frames = 0;
    int highest_id = 0;
    double reached = -1;  // This is the time of the last of those frames.
    bool ended = false;
    std::string fault;  // This says why the analysis ended early.
    std::vector<std::string> warnings;
  };

  /// Without saved results, it will infer them.
  explicit Analysis(Subject subject, std::shared_ptr<const ResultFile> saved = nullptr);

  const Subject subject;
  bool is_saved() const { return !subject.saved_path.empty(); }

  /// Infers the poses, or reads the saved ones, and keeps any fault in the status. `after_frame` may throw to stop it.
  void work(
      const std::shared_ptr<Engine>& engine, int64_t most_frames, const CancelToken& cancel,
      const std::function<void()>& after_frame = [] {});
  /// While it rests, it infers only if `wait_for` waits.
  void set_resting(bool on);

  /// Both kinds of poses are kept, so that a switch of the smoothing needs no inference. It is null until the lane has
  /// loaded.
  std::shared_ptr<const ResultFile> poses(bool smooth) const;

  Status status() const;
  /// Returns the frames that were analysed since the last call.
  std::vector<AnalysedFrame> take_frames();
  /// Waits until the analysis has ended, or reached this time. `progress` may cancel the wait.
  Status wait_for(double time, const Progress& progress) const;

 private:
  void infer(const std::shared_ptr<Engine>& engine, const CancelToken& cancel,
             const std::function<Next(int64_t)>& after_frame);
  void wait_while_resting(const CancelToken& cancel);
  void add(AnalysedFrame frame);

  mutable std::mutex mutex_;
  mutable std::condition_variable news_;
  std::shared_ptr<const ResultFile> smoothed_, unsmoothed_;
  Status status_;
  std::vector<AnalysedFrame> fresh_;
  bool resting_ = false;
  mutable std::atomic<int> waiting_ = 0;
};

}  // namespace posescope
