#pragma once

#include <condition_variable>
#include <future>

#include "inference/engine.h"
#include "live/session_view.h"

namespace posescope {

/// Runs lanes on the newest frames, each on its own threads. No call waits for any of them.
///
/// Lanes that are in step take the same frames, in turns where they share a device, and are shown together. A lane that
/// would hold them back goes at its own pace.
class LiveLanes {
 public:
  /// Says what is wanted of each frame.
  struct Wants {
    PoseOptions pose;
    bool faces = false;       // Results come with their `faces`, as `Privacy::faces` needs.
    bool only_first = false;  // The first lane that works is the only one on show.

    bool operator==(const Wants&) const = default;
  };

  LiveLanes(std::shared_ptr<Engine> engine, Wants wants, std::function<void()> changed, Listener listener);
  ~LiveLanes();

  /// There are always one to four lanes; a call that would break that, or whose lane is gone, does nothing.
  void add(const LaneSpec& spec);
  void change(size_t index, const LaneSpec& spec);
  void change_all(const std::function<void(LaneSpec&)>& edit);
  void remove(size_t index);
  /// Exchanges a lane with the one before it.
  void move_forward(size_t index);
  void cancel_loading(size_t index);

  /// Returns the lanes as they work now, without what is still being loaded.
  std::vector<LaneSpec> specs() const;
  /// Returns a view that has only the lanes, and whether they have settled.
  SessionView view() const;

  /// The lanes load what it takes at once, and the rest applies from the next delivery.
  void want(const Wants& wants);
  void deliver(const Delivery& delivery);
  /// Stops the work and drops the results, until the next delivery.
  void rest();

 private:
  using Lock = std::unique_lock<std::mutex>;

  /// A task is one delivery, and what the lanes have made of it.
  struct Task {
    Delivery delivery;
    std::shared_ptr<Scene> scene;
    Round round;
    bool wants_faces = false;
    std::map<std::string, std::vector<Circle>> faces{};          // Each search has its own.
    std::map<int64_t, std::shared_ptr<const Result>> results{};  // The key is the lane's id.
  };

  /// One thread of a lane infers, while the other may load what comes next.
  struct Worker {
    LaneView view;
    std::shared_ptr<Lane> lane{};        // This may be null while its model is loaded again for other parts.
    CancelToken inference{}, loading{};  // These cancel what each thread is doing now.
    std::shared_ptr<Task> doing{}, done{}, shown{};
    int64_t compared_with = 0;  // The id of the lane that its disagreement is with.
    std::shared_ptr<const Result> compared{};
    int group = -1;
    size_t turn = 0;
    std::optional<double> began{};  // Its turn began at this time.
    bool retired = false;

    bool can_infer() const { return view.state == LaneView::State::ready && lane && !view.hidden; }
    void stop_inferring();
    void start_anew(int64_t id, const LaneSpec& spec);
    void fail(const std::string& message);
  };

  // These decide who does what, in live_lanes.cpp. They run with the lock held.
  void retire(size_t index);
  void schedule();
  std::map<int, std::vector<Worker*>> regroup();
  void show(Worker& worker);
  bool has_its_turn(const Worker& worker) const;
  bool is_pending(const Worker& worker) const {
    return worker.can_infer() && (worker.doing || worker.shown != newest_);
  }
  void compare_with_the_first(Worker& worker);

  // These are the lanes' threads, in lane_threads.cpp.
  bool must_load(const Worker& worker) const;
  void keep_loading(Worker& worker);
  void load(Worker& worker, const CancelToken& cancel, Lock& lock);
  void replace_lane(Worker& worker, std::shared_ptr<Lane> lane, Lock& lock);
  void keep_inferring(Worker& worker);
  void infer(Worker& worker, LaneState& state, const CancelToken& cancel, Lock& lock);

  const std::shared_ptr<Engine> engine_;
  const std::function<void()> changed_;
  const Listener listener_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  Wants wants_;
  std::vector<std::shared_ptr<Worker>> workers_;
  int64_t next_id_ = 1, source_number_ = 0;
  size_t rotation_ = 0;
  std::shared_ptr<Task> newest_, begun_;  // The quickest lanes began `begun_` last.
  std::vector<std::future<void>> threads_;
};

}  // namespace posescope
