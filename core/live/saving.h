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

/// Returns the results that are being replayed, as an analysis.
std::shared_ptr<Analysis> saved_analysis(const PlayerStatus& player);

/// Holds what an export is made from.
struct ExportSubject {
  SourceSpec source;
  std::vector<LaneSpec> lanes;  // The first is the analysis's.
  PoseOptions options;
  std::shared_ptr<const Analysis> analysis{};  // Without one, the source is analysed first.

  /// Returns what the window has open, with the lanes that work, on show or not.
  static ExportSubject of(const SessionView& view, std::shared_ptr<const Analysis> analysis);
};

struct ExportRequest {
  ExportSubject subject;
  Output output;
  std::vector<Format> formats;
  Excerpt excerpt{};                  // Its ids are those of the analysis's last pass.
  std::optional<size_t> only_lane{};  // A format that holds one lane takes the first, unless this names another.
  bool heatmaps = false;              // Drawing heatmaps takes the model again.

  /// This is set to save the document, which may replace the very file that it was opened from.
  std::optional<FrameRange> saved_range{};
};

/// Converts the analysis, and returns the count of frames. Other lanes take a new analysis, since they need
/// hindsight too. For heatmaps, and parts that were switched on later, networks run only over the excerpt. If it is
/// cancelled, it throws and leaves an existing file as it was.
int64_t export_results(const std::shared_ptr<Engine>& engine, const ExportRequest& request, const Progress& progress,
                       const Warn& warn, const CancelToken& cancel);

}  // namespace posescope
