#pragma once

#include <condition_variable>
#include <thread>

#include "inference/engine.h"
#include "inference/process_frame.h"
#include "live/jobs.h"
#include "live/lane_record.h"
#include "live/replay.h"
#include "live/session_view.h"

namespace posescope {

struct SessionOptions {
  PoseOptions pose;
  EngineOptions engine;
  PlayerOptions player;
};

/// Hands the frames of a playing source to lanes, each on its own thread. No call waits for any of them.
///
/// A video is tracked once, by its analysis, and the lanes infer the people whom that found. They search for people
/// themselves only in a live source, in pictures, and where a video plays ahead of its analysis.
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
  /// Returns the lanes as they work now, without what is still being loaded.
  std::vector<LaneSpec> lanes() const;

  /// There are always one to four lanes; a call that would break that, or whose lane is gone, does nothing.
  void add_lane(const LaneSpec& spec);
  void change_lane(size_t index, const LaneSpec& spec);
  void remove_lane(size_t index);
  void cancel_loading(size_t index);

  // These apply at once, also to a paused frame. Only the next analysis takes other options for tracking.
  void change_options(const std::function<void(PoseOptions&)>& change);
  /// Sets whether results come with their `faces`, as `Privacy::faces` needs.
  void set_finding_faces(bool on);
  /// Corrects every result from now on. An analysis with corrections outlasts its lane, until it is released.
  void set_corrections(const Analysis& analysis, std::vector<Correction> corrections);
  void release_analysis();

  /// The listener hears each lane's first result for a frame, on the lane's thread. It must be quick, and must not call
  /// the session.
  void set_listener(Listener listener);

 private:
  using Lock = std::unique_lock<std::mutex>;

  /// One thread of a lane infers, while the other may load what comes next.
  struct Worker {
    LaneRecord record;
    std::shared_ptr<Lane> lane{};        // This may be null while its model is loaded again for other parts.
    CancelToken inference{}, loading{};  // These cancel what each thread is doing now.
    bool retired = false;
    int threads_finished = 0;
    std::array<std::thread, 2> threads{};

    bool can_infer() const { return record.view.state == LaneView::State::ready && lane; }
    bool suits(const Parts& parts) const { return lane && lane->model->suits(parts); }
  };

  struct Delivered : FrameCount {
    FrameContext context;
    std::optional<Result> analysed{};  // The analysis has this result for the frame.
    SharedSearch search{};
  };

  // These run with the lock held, and are in session.cpp.
  bool settled() const;
  void announce();
  void deliver(Player::Delivery delivery);
  void show_replay();
  void repeat_frame();
  void update_analysis();
  void start_analysis(std::shared_ptr<Analysis> analysis, int64_t lane_id);
  void catch_up_with_analysis();
  void apply_corrections(Result& result, Correcting what) const;

  // These are the lanes' threads, in session_lanes.cpp.
  bool must_load(const Worker& worker) const;
  bool can_lead(const Worker& worker) const;
  bool can_follow(const Worker& worker) const;
  void keep_loading(Worker& worker);
  void load(Worker& worker, const CancelToken& cancel, Lock& lock);
  void replace_lane(Worker& worker, std::shared_ptr<Lane> lane, Lock& lock);
  void keep_inferring(Worker& worker);
  void infer(Worker& worker, LaneState& state, const CancelToken& cancel, Lock& lock);
  void take_known_people(Delivered& taken, Lock& lock);
  std::optional<Result> take_from_analysis(const Worker& worker, Delivered& taken);

  const std::function<void()> changed_;
  const std::optional<int64_t> lockstep_frames_;
  const bool lockstep_;
  const bool searches_;  // This is false if the user's boxes replace the search.
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  PoseOptions pose_;
  std::vector<std::unique_ptr<Worker>> workers_, retired_;
  int64_t next_lane_id_ = 1;
  const Worker* leader_ = nullptr;
  TrackerState tracking_;
  bool tracking_in_use_ = false;  // The leader, or the one before it, is using the tracker outside the lock.
  Delivered newest_, led_;        // These are the last frame, and the last one whose people are known.

  PlayerStatus source_;  // This is the player's status at the first frame of the present source.
  std::optional<Replay> replay_;
  std::vector<Result> replayed_;  // These are the saved results for the newest frame.
  std::shared_ptr<Analysis> analysis_;
  int64_t analysed_lane_ = 0;
  CancelToken analysis_job_;
  std::vector<Correction> corrections_;
  bool holds_analysis_ = false;

  Listener listener_;
  bool finding_faces_ = false, stopping_ = false;
  std::optional<Jobs> jobs_{std::in_place};
  std::optional<Player> player_;
};

}  // namespace posescope
