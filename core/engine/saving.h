#pragma once

#include "engine/pipeline.h"
#include "engine/session_view.h"
#include "results/formats.h"

// The work of the window's Snapshot and Export. Both take the working lanes of a view that `can_save`.
namespace posescope {

/// Writes each lane's newest result as an annotated picture, and a .jsonl beside it.
void save_snapshot(const SessionView& view, const fs::path& picture, const std::vector<Format>& formats);

struct ExportRequest {
  SessionView view;
  PoseOptions pose;
  Output output;
  std::vector<Format> formats;
};

/// Takes every frame of the source as `run` would, or converts the results that are being replayed. Returns the count
/// of frames. If it is cancelled, it throws and leaves an existing file as it was.
int64_t export_results(const std::shared_ptr<Engine>& engine, const ExportRequest& request, const Progress& progress,
                       const Warn& warn, const CancelToken& cancel);

}  // namespace posescope
