#pragma once

#include "inference/lane.h"
#include "kinematics/signs.h"
#include "tracking/common_ids.h"
#include "tracking/one_euro_filter.h"
#include "tracking/side_swap_filter.h"

namespace posescope {

struct PoseOptions {
  TrackerOptions tracking;
  bool smooth = true;
  Parts parts{};
  bool raw = false;  // Later passes will see to left and right, the smoothing, the signs and the ids across lanes.
  bool looks_ahead = false;  // The frames are a file's, and only the whole job's time matters.

  bool operator==(const PoseOptions&) const = default;
};

/// A round is one frame on its way through a set of lanes.
struct Round {
  /// Holds what the lanes with one `search_name` share.
  struct Search {
    std::optional<IdTracker> start{};  // Each goes on from here. Without it, the people were known beforehand.
    std::optional<std::vector<Detection>> found{};  // These are the people of the first to finish, with their crops.
    CommonIds::Renumbering ids{};
  };

  Frame frame;
  PoseOptions options{};
  int64_t segment = 0;  // This changes at a jump, a new picture or a reconnection.
  int64_t serial = 0;   // A later frame has a higher one. A round that repeats the last starts where that did.
  std::map<std::string, Search> searches{};
  std::vector<Detection> people{};  // These are all whom any lane has found, under their common ids.
  double filmed = frame.time;       // The smoothing goes by this time, which a `FilmClock` may have evened out.
  std::optional<Result> seen{};     // This is what a lone lane saw when it looked ahead at the frame.
};

/// Holds what one lane remembers from frame to frame.
struct LaneState {
  std::shared_ptr<Lane> lane;
  int64_t segment = 0;
  SideSwapFilter sides{};
  SignFilter signs{};
  OneEuroFilter filter{};
  PartCrops part_crops{};
};

/// A scene is what a set of lanes knows of the people in one source. Lanes on any threads may use it at once.
///
/// Every lane does a whole frame's work, its search too, so that its time is its own and it waits for no other.
class Scene {
 public:
  /// Takes a round through one lane. Lanes that share a search come out with the same people, through the same crops.
  Result process(Round& round, LaneState& state, DeviceLock& device_lock);

 private:
  struct Tracking {
    IdTracker before, after;
    int64_t segment = 0, serial = 0;
    cv::Size size{};
  };

  Round::Search& join_search(Round& round, const std::string& name);
  /// Returns whether these are the first people of that search, and so the ones that count.
  bool offer(Round& round, const std::string& name, const std::vector<Detection>& people, IdTracker tracker);

  std::mutex mutex_;  // This guards the rounds too.
  std::map<std::string, Tracking> searches_;
  CommonIds ids_;
  int64_t segment_ = 0;
};

}  // namespace posescope
