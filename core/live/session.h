#pragma once

#include <list>

#include "live/playback.h"

namespace posescope {

struct SessionOptions {
  PoseOptions pose;
  EngineOptions engine;

  /// Sees each new frame before anything else does, on the player's thread.
  std::function<void(const cv::Mat&)> prepare = [](const cv::Mat&) {};
};

/// Hands the frames of a playing source either to the live lanes or to the playback of a clip, so that the two never
/// compete. No call waits for any of them.
class Session {
 public:
  /// `changed` is called from any thread whenever `view` has news. It must not call the session.
  Session(SessionOptions options, std::function<void()> changed);

  const std::shared_ptr<Engine> engine;
  LiveLanes& lanes() { return lanes_; }
  Player& player() { return player_; }

  SessionView view() const;

  /// The change applies at once, also to a paused frame.
  void show(const std::function<void(Showing&)>& change);

  /// The listener hears until the returned handle is dropped, which must be before the session ends.
  [[nodiscard]] std::shared_ptr<void> listen(Listener listener);

 private:
  bool shows_clip(const PlayerStatus& player) const;
  void deliver(Delivery delivery);
  std::vector<LaneView> play_back(const Delivery& delivery, const PlayerStatus& player, Showing showing);
  void tell(const Result& result, Origin origin);

  const std::function<void(const cv::Mat&)> prepare_;
  const std::function<void()> changed_;
  mutable std::mutex mutex_, listening_;
  std::list<Listener> listeners_;
  Showing showing_;
  Delivery newest_;
  std::vector<LaneView> clip_lanes_;
  std::optional<Playback> playback_;  // Only the player's thread uses this.
  LiveLanes lanes_;
  Player player_;
};

}  // namespace posescope
