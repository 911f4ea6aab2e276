#pragma once

#include "media/source.h"
#include "results/result_file.h"

namespace posescope {

/// Gives a video's frames from the last to the first. A video decodes only forwards, so it holds a run of them.
class BackwardReader {
 public:
  /// The source is opened when the first frame is wanted. Frames are told by their times in `known`.
  BackwardReader(SourceSpec source, const ResultFile& known, Warn warn);

  /// Each call asks for an earlier frame. Gives nothing for one that can't be decoded again. If the source is
  /// gone or has changed, it warns, and gives no more.
  std::optional<Frame> read(int64_t index);

 private:
  void decode_up_to(int64_t index);

  SourceSpec spec_;
  const ResultFile& known_;
  Warn warn_;
  std::vector<int64_t> numbers_;
  std::unique_ptr<Source> source_;
  std::vector<Frame> held_;
  int64_t first_tried_ = INT64_MAX;
};

}  // namespace posescope
