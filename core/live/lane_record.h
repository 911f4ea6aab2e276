#pragma once

#include <map>

#include "live/session_view.h"

namespace posescope {

/// Holds what a live lane has to show. Frames are known by their serial, which counts the lanes' turns, since their own
/// numbers repeat.
class LaneRecord {
 public:
  LaneRecord(int64_t id, const LaneSpec& spec) : view{.id = id, .spec = spec, .coming = spec} {}

  LaneView view;

  /// Returns the serial of the last frame that was done.
  int64_t serial() const { return serial_; }

  void add(int64_t serial, Result result, double now);
  void forget_results();
  /// Gives up what is coming. The lane goes on as it is.
  void stop_loading(const std::string& message = "");
  void fail(const std::string& message);

  /// Returns the mean distance from the first lane's joints, on the last frame that both saw.
  std::optional<double> distance_from(const LaneRecord& first) const;

 private:
  int64_t serial_ = 0;
  std::map<int64_t, std::vector<Detection>> recent_;  // Only the joints of these people are kept.
};

}  // namespace posescope
