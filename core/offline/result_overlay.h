#pragma once

#include <map>

#include "media/source.h"
#include "results/result_file.h"

namespace posescope {

/// Reads the frame of this number, or else the next. Counting goes wrong after a jump over frames that can't be
/// decoded, so the frame is sought and numbered by its time wherever `known` has that.
std::optional<Frame> read_frame(Source& source, std::optional<int64_t> index, const ResultFile* known);

/// Lays saved results over their source.
class ResultOverlay {
 public:
  /// A copy of the source in another size is fitted, with a warning. One of another shape fails.
  ResultOverlay(std::shared_ptr<const ResultFile> result_file, const SourceInfo& source, const Warn& warn);

  const std::shared_ptr<const ResultFile> result_file;

  /// Returns what each lane made of this frame. A lane has nobody where the file has no line for it.
  std::vector<Result> results(Frame frame) const;

  /// Frames are told by their times only in the video that the results were made from. A copy may have other stamps,
  /// so its frames are counted, and get the saved times.
  bool goes_by_time() const { return by_time_; }
  /// Returns the source's size over that of the results.
  float scale() const { return scale_; }

 private:
  bool by_time_;
  float scale_ = 1;
  bool side_by_side_ = false;  // The source is a snapshot, with a pane for each lane.

  /// This maps a folder's pictures to their saved numbers, since they may have gained neighbours.
  std::optional<std::map<std::string, int64_t>> numbers_;
};

}  // namespace posescope
