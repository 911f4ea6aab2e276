#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace posescope {

/// Workers spin between the steps of a run and sleep between runs. Tasks are claimed, not assigned, so a worker that
/// has no core holds nobody back.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int threads() const { return static_cast<int>(workers_.size()) + 1; }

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

  const void* task_ = nullptr;
  Call call_ = nullptr;
  int64_t count_ = 0;
  alignas(64) std::atomic<int64_t> unclaimed_ = 0;
  alignas(64) std::atomic<int64_t> unfinished_ = 0;
  std::atomic<int> sleepers_ = 0;
  bool stopping_ = false;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::thread> workers_;
};

}  // namespace posescope
