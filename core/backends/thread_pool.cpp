#include "backends/thread_pool.h"

namespace posescope {
namespace {

template <class Condition>
bool spin_until(std::chrono::microseconds patience, const Condition& met) {
  const auto end = std::chrono::steady_clock::now() + patience;
  for (int turn = 1; !met(); ++turn) {
    if (turn % 2048 != 0) continue;
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::yield();
  }
  return true;
}

}  // namespace

ThreadPool::ThreadPool(int threads, std::chrono::microseconds patience)
    : patience_(patience), shares_(std::max(threads, 1)) {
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
  if (count == 0) return;
  if (count == 1) return call(task, 0, 0);
  unfinished_ = count;
  const auto start_of = [&](int thread) { return (count * thread + threads() - 1) / threads(); };
  for (int thread = threads() - 1; thread >= 0; --thread) {
    Share& share = shares_[thread];
    share.task = task;
    share.call = call;
    share.end = start_of(thread + 1);
    share.left = share.end - start_of(thread);
  }
  if (sleepers_ > 0) {
    const std::lock_guard lock(mutex_);
    ++alarms_;
    wake_.notify_all();
  }
  drain(0);
  // A worker that lost its core in mid-task can only get ours if we sleep.
  while (!spin_until(patience_, [&] { return unfinished_ == 0; }))
    std::this_thread::sleep_for(std::chrono::microseconds(20));
}

void ThreadPool::drain(int thread) {
  int64_t done = 0;
  for (int turn = 0; turn < threads(); ++turn) {
    Share& share = shares_[(thread + turn) % threads()];
    for (int64_t left = share.left; left > 0; left = share.left) {
      if (!share.left.compare_exchange_weak(left, left - 1)) continue;
      share.call(share.task, share.end - left, thread);
      ++done;
    }
  }
  unfinished_ -= done;
}

void ThreadPool::work(int thread) {
  const auto has_work = [&] { return shares_[thread].left > 0; };
  while (true) {
    if (!spin_until(patience_, has_work)) {
      std::unique_lock lock(mutex_);
      ++sleepers_;
      wake_.wait(lock, [&, heard = alarms_] { return stopping_ || alarms_ != heard || has_work(); });
      --sleepers_;
      if (stopping_) return;
    }
    drain(thread);
  }
}

}  // namespace posescope
