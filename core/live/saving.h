#pragma once

#include "live/session_view.h"
#include "offline/analysis.h"
#include "results/excerpt.h"
#include "results/formats/formats.h"

// These functions do the work of the window's Snapshot and Export.
namespace posescope {

/// Writes each lane's newest result as an annotated picture, and a .jsonl beside it.
void save_snapshot(const SessionView& view, const Names& names, const fs::path& picture,
                   const std::vector<Format>& formats);

struct ExportRequest {
  SessionView view;
  Output output;
  std::vector<Format> formats;
  Excerpt excerpt{};
  bool first_lane_only = false;
  bool heatmaps = false;  // Drawing heatmaps takes the model again.

  /// This is set to save the document, which may replace the very file that it was opened from.
  std::optional<FrameRange> saved_range{};
};

/// Converts the view's analysis, and returns the count of frames. Networks run only over the excerpt, and only for what
/// the analysis lacks: other lanes, heatmaps, and parts that were switched on later. Pictures are analysed first. If it
/// is cancelled, it throws and leaves an existing file as it was.
int64_t export_results(const std::shared_ptr<Engine>& engine, const ExportRequest& request, const Progress& progress,
                       const Warn& warn, const CancelToken& cancel);

}  // namespace posescope
