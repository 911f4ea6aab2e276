#pragma once

#include "live/session_view.h"
#include "offline/analysis.h"
#include "results/excerpt.h"
#include "results/formats/formats.h"

// These functions do the work of the window's Snapshot and Export. Both take the working lanes of a view that
// `can_save`.
namespace posescope {

/// Writes each lane's newest result as an annotated picture, and a .jsonl beside it.
void save_snapshot(const SessionView& view, const Names& names, const fs::path& picture,
                   const std::vector<Format>& formats);

struct ExportRequest {
  SessionView view;
  PoseOptions pose;
  Output output;
  std::vector<Format> formats;
  Excerpt excerpt{};
  std::shared_ptr<const Analysis> analysis{};  // This is the first lane's analysis, if there is one.
  bool first_lane_only = false;
  bool heatmaps = false;            // Drawing heatmaps takes the model again.
  bool may_replace_replay = false;  // The user has chosen the very file, and confirmed it.
};

/// Converts the results that are being replayed, or the analysis if that holds all that is wanted. Otherwise it takes
/// every frame of the source as `run` would. Returns the count of frames. If it is cancelled, it throws and leaves an
/// existing file as it was.
int64_t export_results(const std::shared_ptr<Engine>& engine, const ExportRequest& request, const Progress& progress,
                       const Warn& warn, const CancelToken& cancel);

}  // namespace posescope
