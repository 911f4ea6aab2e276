#include "backends/thread_pool.h"

#include <chrono>

namespace posescope {
namespace {

/// Longer than the gaps within a run, and short beside a frame.
constexpr std::chrono::microseconds patience(400);

template <class Condition>
bool spin_until(const Condition& met) {
  const auto end = std::chrono::steady_clock::now() + patience;
  for (int turn = 1; !met(); ++turn) {
    if (turn % 2048 != 0) continue;
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::yield();
  }
  return true;
}

}  // namespace

ThreadPool::ThreadPool(int threads) {
  for (int thread = 1; thread < threads; ++thread) workers_.emplace_back([this, thread] { work(thread); });
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::dispatch(int64_t count, const void* task, Call call) {
  task_ = task;
  call_ = call;
  count_ = count;
  unfinished_ = count;
  unclaimed_ = count;
  if (sleepers_ > 0 && count > 1) {
    const std::lock_guard lock(mutex_);
    wake_.notify_all();
  }
  drain(0);
  // A worker that lost its core in mid-task can only get ours if we sleep.
  while (!spin_until([&] { return unfinished_ == 0; })) std::this_thread::sleep_for(std::chrono::microseconds(20));
}

void ThreadPool::drain(int thread) {
  for (int64_t left = unclaimed_; left > 0; left = unclaimed_) {
    if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
    call_(task_, count_ - left, thread);
    --unfinished_;
  }
}

void ThreadPool::work(int thread) {
  const auto has_work = [&] { return unclaimed_ > 0; };
  while (true) {
    if (!spin_until(has_work)) {
      std::unique_lock lock(mutex_);
      ++sleepers_;
      wake_.wait(lock, [&] { return stopping_ || has_work(); });
      --sleepers_;
      if (stopping_) return;
    }
    drain(thread);
  }
}

}  // namespace posescope
