#pragma once

#include "live/latency_log.h"
#include "live/player.h"

namespace posescope {

constexpr size_t most_lanes = 4;

struct LaneView {
  enum class State { loading, ready, failed };

  int64_t id = 0;  // stays when other lanes close, and is new after a change of model or backend
  LaneSpec spec;
  State state = State::loading;
  std::string message;  // what it is loading, or why it failed
  double progress = -1;
  LaneInfo info;
  ModelSpec detector_in_use;
  std::shared_ptr<const PoseModel> model;
  std::shared_ptr<const Detector> detector;  // null if it needs none
  std::shared_ptr<const Result> result;      // the newest
  LatencyLog latency;
  std::optional<Placement> placement;
  bool leads = false;
  bool shows_angles = true;  // not if only another lane's are those of the analysis

  /// From the first lane, in pixels: the mean over the joints of their last common frame. Only with a result.
  std::optional<double> distance;

  void forget_results() {
    result.reset();
    latency = {};
  }
};

/// A copy of all that there is to show.
struct SessionView {
  PlayerStatus player;
  std::optional<Frame> frame;  // the newest
  std::vector<LaneView> lanes;
  int64_t delivered = 0;  // frames so far
  bool settled = false;   // every lane is done with that frame, or has failed

  /// The lanes that have not failed. These are the ones that are saved.
  std::vector<const LaneView*> working_lanes() const;

  /// The first of those, or else the first of all.
  const LaneView& main_lane() const;

  /// Whether some lane works, and all that do have a result.
  bool can_save() const;
  Header header() const;
};

/// Where a result comes from.
struct Origin {
  int64_t source_number, lane_id;
};

}  // namespace posescope
