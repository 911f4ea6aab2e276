#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace posescope {

/// Workers spin between the steps of a run and sleep between runs. Each thread starts on the same part of every step,
/// whose data its own cache holds. It then takes what others have left, so a worker with no core holds nobody back.
class ThreadPool {
 public:
  /// By default a worker spins for longer than the gaps within a run, but briefly beside the time of a frame.
  explicit ThreadPool(int threads, std::chrono::microseconds patience = std::chrono::microseconds(400));
  ~ThreadPool();

  int threads() const { return static_cast<int>(shares_.size()); }

  /// Calls `task(index, thread)` for each index below `count`, and waits. The task must not throw. Never allocates.
  template <class Task>
  void for_each(int64_t count, const Task& task) {
    dispatch(count, &task,
             [](const void* self, int64_t index, int thread) { (*static_cast<const Task*>(self))(index, thread); });
  }

 private:
  using Call = void (*)(const void*, int64_t, int);

  void dispatch(int64_t count, const void* task, Call call);
  void drain(int thread);
  void work(int thread);

  /// The `left` indices before `end` are unclaimed.
  struct alignas(64) Share {
    std::atomic<int64_t> left = 0;
    int64_t end = 0;
    const void* task = nullptr;
    Call call = nullptr;
  };

  const std::chrono::microseconds patience_;
  std::vector<Share> shares_;
  alignas(64) std::atomic<int64_t> unfinished_ = 0;
  std::atomic<int> sleepers_ = 0;
  uint64_t alarms_ = 0;
  bool stopping_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::thread> workers_;
};

}  // namespace posescope
