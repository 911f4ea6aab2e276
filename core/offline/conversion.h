#pragma once

#include "offline/frame_loop.h"
#include "results/formats/formats.h"
#include "results/result_file.h"

namespace posescope {

std::unique_ptr<Source> frames_without_pictures(const ResultFile& result_file);

/// Reads the first lane's people from a result file.
Motion motion_of(const ResultFile& result_file, const Excerpt& excerpt, const Progress& progress = ignore_progress);

/// Gives the excerpt's header its motion and period, and measures its scale. A height that can't be measured fails if
/// the excerpt gives it, and is dropped with a warning if the file does.
void add_motion(Header& header, const ResultFile& result_file, const Excerpt& excerpt, const Progress& progress,
                const Warn& warn);

/// A conversion writes a result file, or an excerpt of it, in any formats.
struct Conversion {
  std::shared_ptr<const ResultFile> result_file;
  fs::path own_path;                 // No output may replace this file. The path may be empty.
  std::optional<SourceSpec> source;  // Without one, the formats that show frames get a plain background.
  Excerpt excerpt;
  std::vector<Output> outputs;  // Outputs that hold one lane take the first.
  std::vector<Format> formats;
  bool may_be_followed = false, unfinished = false;  // These are as in `Header`.
  bool source_is_named = false;                      // The user has said that `source` is the right one.
  /// The user saw the results on this very file, so it takes the place of the source that they state.
  std::optional<SourceInfo> opened_source{};
  std::optional<size_t> only_lane{};  // Only this lane is written. Motion is always that of the first.
  std::optional<FrameRange> range{};  // These in and out points are saved in place of the file's own.

  /// If this is set, it gets each frame's results with their picture, and adds what the file lacks. For heatmaps, only
  /// the formats that draw need that. For `inferred_lanes` all do, and those lanes are written instead of the file's.
  std::function<std::vector<Result>(const std::vector<Result>&)> infer_again{};
  std::vector<LaneInfo> inferred_lanes{};
};

/// Returns the count of frames. `after_frame` is told it so far, and its total. `warn` hears of the source, and `tell`
/// of the files, as in `process_all`.
int64_t convert(const Conversion& job, const std::function<Next(int64_t, int64_t)>& after_frame, const Warn& warn,
                const Warn& tell);

}  // namespace posescope
