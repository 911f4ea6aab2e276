#pragma once

#include <map>

#include "pose/detection.h"

namespace posescope {

/// Gives one person one id, whichever trackers find them. A tracker that is alone keeps its own numbers.
class CommonIds {
 public:
  /// Maps a tracker's own ids to the common ones.
  using Renumbering = std::map<int, int>;

  explicit CommonIds(int first_id = 1) : next_id_(first_id) {}

  /// Numbers a tracker's people in a frame. `in_frame` holds those whom other trackers have found in it, under their
  /// common ids, and gains the rest.
  Renumbering number(const std::string& tracker, const std::vector<Detection>& people, double time,
                     std::vector<Detection>& in_frame);

  /// Notes that the next frame has nothing to do with the last.
  void cut();

 private:
  struct Memory {
    std::map<int, std::vector<int>> ids;  // Each own id has had these common ones, the oldest first.
    double time = 0;
    std::vector<Detection> people;  // These are under their common ids.
  };

  std::vector<Detection> known_to_others(const Memory& own, double time, std::vector<Detection> in_frame) const;

  std::map<std::string, Memory> trackers_;
  int next_id_;
};

}  // namespace posescope
