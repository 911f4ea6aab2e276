#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "inference/engine.h"
#include "inference/process_frame.h"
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
    double reached = -1;  // This is the time of the last of those frames.
    bool ended = false;
    std::string fault;  // This says why the analysis ended early.
    std::vector<std::string> warnings;
  };

  Analysis(Subject subject, std::shared_ptr<const ResultFile> saved);
  /// Prepares to infer with the lane that `lane` describes.
  Analysis(Subject subject, const LaneInfo& lane);

  const Subject subject;
  bool is_saved() const { return !subject.saved_path.empty(); }

  /// Infers the poses, or reads the saved ones, and keeps any fault in the status. `after_frame` may throw to stop it.
  void work(const std::shared_ptr<Engine>& engine, int64_t most_frames, const CancelToken& cancel,
            const std::function<void()>& after_frame);

  /// Both kinds of poses are kept, so that a switch of the smoothing needs no inference. Null comes with a fault.
  std::shared_ptr<const ResultFile> poses(bool smooth) const;
  /// Returns the first lane's result for a frame of a video, once the analysis has it.
  std::optional<Result> result_for(const Frame& frame, bool smooth) const;
  /// Returns the lane's own result for a frame that was analysed just now, heatmaps and all, so that the lane need not
  /// infer it a second time. Its times leave out the search.
  std::optional<Result> take_fresh_result(const Frame& frame);
  bool has_reached(double time) const { return time < status().reached + same_time; }

  Status status() const;
  /// Returns the frames that were analysed since the last call.
  std::vector<AnalysedFrame> take_frames();
  /// Waits until the analysis has ended, or reached this time. `progress` may cancel the wait.
  Status wait_for(double time, const Progress& progress) const;

  /// Notes that the frame of this time is about to be shown. If the analysis is quick and almost there, this waits a
  /// moment for it, so that a video plays a little slower instead of being tracked twice.
  void wait_briefly_for(double time);
  /// Tells whether the analysis is quick, and behind the frames on show or barely ahead. It then goes before the lanes
  /// on its device.
  bool is_awaited() const;

 private:
  void infer(const std::shared_ptr<Engine>& engine, const CancelToken& cancel,
             const std::function<Next(int64_t)>& after_frame);
  void add(AnalysedFrame frame, double ms);
  void keep_to_show(Result result);
  /// Returns how long it takes to play so many real seconds.
  double played(double seconds) const { return seconds * subject.info.slow_motion.factor; }

  std::shared_ptr<const ResultFile> saved_;
  std::shared_ptr<ResultFile> smoothed_, unsmoothed_;
  mutable std::mutex mutex_;
  mutable std::condition_variable news_;
  Status status_;
  std::vector<AnalysedFrame> fresh_;
  std::deque<Result> about_to_show_;
  double shown_time_ = 0, inference_seconds_ = 0;
};

}  // namespace posescope
