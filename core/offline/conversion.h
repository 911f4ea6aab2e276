#pragma once

#include "offline/frame_loop.h"
#include "results/formats/formats.h"
#include "results/result_file.h"

namespace posescope {

/// Reads the angles of the first lane's people from a result file.
Motion motion_of(const ResultFile& result_file, const Excerpt& excerpt, const Progress& progress = ignore_progress);

/// A conversion writes saved results in other formats, with no model.
struct Conversion {
  std::shared_ptr<const ResultFile> result_file;
  fs::path own_path;                 // No output may replace this file. The path may be empty.
  std::optional<SourceSpec> source;  // Without one, the formats that show frames get a plain background.
  Excerpt excerpt;
  std::vector<Output> outputs;  // Outputs that hold one lane take the first.
  std::vector<Format> formats;
  bool source_is_named = false;  // The user has said that `source` is the right one.
};

/// Returns the count of frames. `after_frame` is told it so far, and its total. The rest is as in `process_all`.
int64_t convert(const Conversion& job, const std::function<Next(int64_t, int64_t)>& after_frame, const Warn& warn);

}  // namespace posescope
