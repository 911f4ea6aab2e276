#pragma once

#include <map>

#include "live/session_view.h"

namespace posescope {

/// Frames' own numbers repeat when a video loops. So a frame is known by its delivery, which counts the frames that the
/// player gave, and by its serial, which also counts each time that the same one is inferred again.
struct FrameCount {
  int64_t serial = 0, delivery = 0;
};

/// Holds the milliseconds that a frame's searches took, in whichever lane. All lanes share what they found.
struct SharedSearch {
  double people = 0, parts = 0;
};

/// Holds what a live lane has to show.
class LaneRecord {
 public:
  LaneRecord(int64_t id, const LaneSpec& spec) : view{.id = id, .spec = spec, .coming = spec} {}

  LaneView view;

  /// Returns the serial of the last frame that was done.
  int64_t serial() const { return last_.serial; }
  bool has_seen(const FrameCount& frame) const { return view.result && frame.delivery == last_.delivery; }

  void add(const FrameCount& frame, Result result, const SharedSearch& search, double now);
  void forget_results();
  /// Gives up what is coming. The lane goes on as it is.
  void stop_loading(const std::string& message = "");
  void fail(const std::string& message);

  /// Returns the mean distance from the first lane's joints, on the last frame that both saw.
  std::optional<double> distance_from(const LaneRecord& first) const;

 private:
  FrameCount last_;
  std::map<int64_t, std::vector<Detection>> recent_;  // Only the joints of these people are kept.
};

}  // namespace posescope
