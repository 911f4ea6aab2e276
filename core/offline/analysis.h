#pragma once

#include <condition_variable>

#include "inference/pipeline.h"
#include "media/source_spec.h"
#include "results/result_file.h"

namespace posescope {

/// `AnalysedFrame` is one frame of an analysis.
struct AnalysedFrame {
  int64_t index;
  double time;
  std::vector<AngleSample> people;
};

/// Holds a whole clip's poses in one lane, exactly as `run` gives them. One thread does the work, and any may watch.
class Analysis {
 public:
  struct Status {
    int64_t frames = 0;
    double reached = -1;  // This is the time of the last of those frames.
    bool ended = false;
    std::string fault;  // This says why the analysis ended early.
    std::vector<std::string> warnings;
  };

  /// Saved results are there already, and need only be read.
  explicit Analysis(std::shared_ptr<const ResultFile> saved) : result_file_(std::move(saved)) {}

  /// Prepares for `process`. The poses go to a temporary file, so that only their angles take memory.
  explicit Analysis(const Header& header) : growing_(ResultFile::temporary(header)), result_file_(growing_) {}

  const std::shared_ptr<const ResultFile>& result_file() const { return result_file_; }

  // Each does the work, and keeps any fault in the status.
  void read(const CancelToken& cancel);
  void process(const std::shared_ptr<Engine>& engine, const SourceSpec& source, const LaneSpec& lane,
               const PoseOptions& pose, int64_t most_frames, const CancelToken& cancel);

  Status status() const;

  /// Returns the frames that were analysed since the last call.
  std::vector<AnalysedFrame> take_frames();

  /// Waits until the analysis has ended, or reached this time. `progress` may cancel the wait.
  Status wait_for(double time, const Progress& progress) const;

 private:
  void add(const Result& result);
  void attempt(const std::function<void()>& work);

  const std::shared_ptr<ResultFile> growing_;
  const std::shared_ptr<const ResultFile> result_file_;
  mutable std::mutex mutex_;
  mutable std::condition_variable ended_;
  Status status_;
  std::vector<AnalysedFrame> fresh_;
};

/// Gives the people whom a lane sees live the ids of those who were analysed in their place. The others have no id
/// afterwards, and keep their live one as their `provisional_id`.
void take_ids(std::vector<Detection>& live, const std::vector<Detection>& analysed);

}  // namespace posescope
