#pragma once

#include "inference/pipeline.h"
#include "live/live_lanes.h"
#include "offline/analysis.h"
#include "results/excerpt.h"

namespace posescope {

/// Says what the window shows, and so what is worked out.
struct Showing : LiveLanes::Wants {
  bool studies = false;   // A video is shown with the document's poses, and not with the live lanes'.
  bool heatmaps = false;  // Those poses come with their heatmaps.

  // This is the document as it stands.
  int64_t source_number = 0;
  std::shared_ptr<const Analysis> analysis{};
  Analysis::Pass pass = Analysis::Pass::forward;
  Excerpt excerpt{};

  bool operator==(const Showing&) const = default;
};

/// Lays one result file over the frames that play, as if its lanes ran. Their ids are those of no live lane.
class Playback {
 public:
  Playback(std::shared_ptr<Engine> engine, ResultOverlay overlay)
      : overlay(std::move(overlay)), engine_(std::move(engine)) {}

  const ResultOverlay overlay;

  /// Returns as many lanes as the window holds. A network runs only for what an analysis lacks: heatmaps, and parts
  /// that were switched on later.
  const std::vector<LaneView>& show(const Delivery& delivery, const Showing& showing);

 private:
  std::vector<Result> results_for(const Delivery& delivery, const Showing& showing);

  std::shared_ptr<Engine> engine_;
  std::vector<LaneView> lanes_;
  std::optional<Pipeline> pipeline_;
  int64_t segment_ = 0;
};

}  // namespace posescope
