#pragma once

#include "inference/disagreement.h"
#include "inference/scene.h"
#include "live/latency_log.h"
#include "live/player.h"

namespace posescope {

constexpr size_t most_lanes = 4;

struct LaneView {
  enum class State { loading, ready, failed };

  int64_t id = 0;  // The id stays when other lanes close, and is new after a change of model or backend.
  LaneSpec spec;
  std::optional<LaneSpec> coming{};  // This is being loaded. A lane that is ready works on until it is there.
  State state = State::loading;
  std::string message;  // This says what the lane is loading, or why it or the last loading failed.
  double progress = -1;
  LaneInfo info;
  ModelSpec detector_in_use;
  std::shared_ptr<const PoseModel> model;
  std::shared_ptr<const Detector> detector;  // This is null if the lane needs no detector.
  std::shared_ptr<const Result> result;      // This is the lane's newest result.
  LatencyLog latency;
  std::optional<Placement> placement;
  bool hidden = false;  // Nothing is inferred for a lane that no pane shows.
  double behind = 0;    // Its picture is this many seconds older than the newest in any lane.

  /// This is of the last frame that both it and the first lane saw. It is set only with a result.
  std::optional<Agreement> agreement;
  Disagreement disagreement;        // This outlasts a rest, but not a change of the source or of the first lane.
  bool runs_as_on_the_cpu = false;  // Nothing of its model runs in its backend's reduced precision.

  /// Tells whether what was chosen last could not be loaded, as `message` says, so that the lane stayed as it was.
  bool kept_after_fault() const { return state == State::ready && !coming && !message.empty(); }
  /// Returns what the user chose last.
  const LaneSpec& chosen() const { return coming ? *coming : spec; }

  void forget_results() {
    result.reset();
    agreement.reset();
    latency = {};
  }

  /// Gives up what is coming. The lane goes on as it is.
  void stop_loading(std::string fault = "") {
    coming.reset();
    message = std::move(fault);
    progress = -1;
  }
};

/// One of a lane's worst frames.
struct WorstFrame : Disagreement::Moment {
  size_t lane;
};

/// `SessionView` is a copy of all that there is to show.
struct SessionView {
  PlayerStatus player;
  std::optional<Frame> frame;  // This is the newest frame.
  std::vector<LaneView> lanes;
  PoseOptions options;
  bool shows_clip = false;  // The results are the document's, and not the live lanes'.
  int64_t delivered = 0;    // This counts the frames so far.
  bool settled = false;     // All that was asked for has been done, or has failed.

  bool replays() const { return player.result_overlay != nullptr; }

  /// Returns the lanes that have neither failed nor are hidden. These are the ones that are saved.
  std::vector<const LaneView*> working_lanes() const;

  /// Returns the first lane that has not failed, or else the first of all.
  const LaneView& main_lane() const;

  /// Tells whether some lane works, and all that do have a result.
  bool can_save() const;
  Header header() const;

  /// Returns those of all lanes, the worst first.
  std::vector<WorstFrame> worst_frames() const;
};

/// Says where a result comes from.
struct Origin {
  int64_t source_number, lane_id;
  size_t place = 0;      // The lane is in this place among the lanes.
  bool repeats = false;  // The lane has had another result for this frame.
};

/// Hears each result that is shown, on any thread. It must be quick, and must not call the session.
using Listener = std::function<void(const Result&, Origin)>;

}  // namespace posescope
