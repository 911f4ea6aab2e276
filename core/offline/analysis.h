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

class ClipTracker;

/// An analysis is the poses of a whole source in one lane, or more, exactly as `run` gives them. They wait in a
/// temporary file, and only their joints and angles take memory. Saved results are an analysis whose inference is over.
/// One thread does the work, and any may read.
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
    std::vector<LaneSpec> further_lanes{};  // These are only for an export.
  };
  /// A video's forward pass can be read as it comes. The later passes then give other poses, under other ids.
  enum class Pass { forward, settled };
  struct Status {
    int64_t frames = 0;
    double reached = -1;  // This is the time of the last of those frames.
    double done = 0;      // This is the share of the work of all passes.
    bool ended = false;
    Pass pass = Pass::forward;  // This is the last that has poses.
    std::string fault;          // This says why the analysis ended early.
    std::vector<std::string> warnings;
  };

  /// Without saved results, it will infer them.
  explicit Analysis(Subject subject, std::shared_ptr<const ResultFile> saved = nullptr);

  const Subject subject;
  bool is_saved() const { return !subject.saved_path.empty(); }

  /// Infers the poses, or reads the saved ones, and keeps any fault in the status. `progress` may throw to stop it.
  void work(const std::shared_ptr<Engine>& engine, int64_t most_frames, const CancelToken& cancel,
            const Progress& progress = ignore_progress);
  /// While it rests, it infers only if `wait` waits.
  void set_resting(bool on);

  /// Both kinds of poses are kept, so that a switch of the smoothing needs no inference. It is null until that pass
  /// has any.
  std::shared_ptr<const ResultFile> poses(bool smooth, Pass pass) const;

  Status status() const;
  /// Returns the frames that this pass has given since the last call.
  std::vector<AnalysedFrame> take_frames(Pass pass);
  /// Waits until the analysis has ended. `progress` may cancel the wait.
  Status wait(const Progress& progress) const;

 private:
  struct Work {
    std::shared_ptr<Engine> engine;
    int64_t most_frames;
    CancelToken cancel;
    Progress progress;
  };
  struct Poses {
    std::shared_ptr<const ResultFile> smoothed, unsmoothed;
    std::vector<AnalysedFrame> fresh{};
  };

  void infer(const Work& work);
  void track_clip(const Work& work, Source& source, const std::vector<LaneSpec>& lanes);
  /// Takes every frame through `process`, whose results are unsmoothed if they are a video's.
  void go_forward(const Work& work, Source& source, const Header& header, const FrameProcessor& process,
                  const Writers& writers = {});
  void settle(const Work& work, ClipTracker& tracker, Ending ending);
  void advance(const Work& work, double done);
  void warn(const std::string& warning);
  void add(AnalysedFrame frame);

  mutable std::mutex mutex_;
  mutable std::condition_variable news_;
  std::map<Pass, Poses> passes_;
  Status status_;
  bool resting_ = false;
  mutable std::atomic<int> waiting_ = 0;
};

}  // namespace posescope
