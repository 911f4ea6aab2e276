#pragma once

#include "inference/engine.h"
#include "inference/process_frame.h"
#include "live/replay.h"

namespace posescope {

struct SessionOptions {
  PoseOptions pose;
  EngineOptions engine;
  PlayerOptions player;
};

/// Hands the frames of a playing source to lanes, each on its own thread. No call waits for any of them.
class Session {
 public:
  using Listener = std::function<void(const Result&, Origin)>;

  /// `changed` is called from any thread whenever `view` has news. It must not call the session.
  Session(const SessionOptions& options, std::function<void()> changed);
  ~Session();

  const std::shared_ptr<Engine> engine;

  Player& player() { return *player_; }
  bool in_lockstep() const { return lockstep_; }
  SessionView view() const;
  std::vector<LaneSpec> lanes() const;
  PoseOptions pose_options() const;

  /// There are always one to four lanes; a call that would break that, or whose lane is gone, does nothing.
  void add_lane(const LaneSpec& spec);
  void change_lane(size_t index, const LaneSpec& spec);
  void change_lanes(const std::function<void(LaneSpec&)>& change);
  void remove_lane(size_t index);
  void cancel_loading(size_t index);
  void set_smoothing(bool on);

  /// Sets whether results come with their `faces`, as `Privacy::faces` needs. Those on show get them too.
  void set_finding_faces(bool on);

  /// The listener hears every result, on the lane's thread. It must be quick, and must not call the session.
  void set_listener(Listener listener);

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct Worker;

  /// A frame's serial counts the deliveries, as in `LaneRecord`.
  struct Delivered {
    int64_t serial = 0;
    FrameContext context;
  };

  // These run with the lock held.
  bool settled() const;
  bool can_lead(const Worker& worker) const;
  bool can_follow(const Worker& worker) const;
  bool lacks_faces(const Worker& worker) const;
  void cancel_work(Worker& worker);
  void announce();

  void deliver(Player::Delivery delivery);
  void work(Worker& worker);
  void load(Worker& worker, LaneState& state, const CancelToken& cancel, Lock& lock);
  void process(Worker& worker, LaneState& state, const CancelToken& cancel, Lock& lock);
  void add_faces(Worker& worker, Lock& lock);

  const std::function<void()> changed_;
  const bool lockstep_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  PoseOptions pose_;
  std::vector<std::unique_ptr<Worker>> workers_, retired_;
  int64_t next_lane_id_ = 1;
  const Worker* leader_ = nullptr;
  TrackerState tracking_;
  bool tracking_in_use_ = false;  // The leader, or the one before it, is using the tracker outside the lock.
  Delivered newest_, led_;        // These are the last frame, and the last one whose people are known.
  std::optional<Replay> replay_;
  Listener listener_;
  bool finding_faces_ = false, stopping_ = false;
  std::optional<Player> player_;
};

}  // namespace posescope
