#include "inference/device_queue.h"

#include <algorithm>
#include <utility>

namespace posescope {
namespace {

// Seconds for which a lane keeps a device that another wants. A small network's pass fits in a follower's slice.
constexpr double leader_slice = 0.1, follower_slice = 0.012;

/// Brief, so that a lane hardly waits. Lanes that never rest would then starve it, so it grows with its own wait.
double background_slice(double last_wait) { return std::clamp(last_wait / 5, 0.003, 0.025); }

}  // namespace

void DeviceQueue::enter(const Turn* turn, bool next) {
  std::unique_lock lock(mutex_);
  turns_.insert(next && !turns_.empty() ? turns_.begin() + 1 : turns_.end(), turn);
  moved_.wait(lock, [&] { return turns_.front() == turn; });
}

void DeviceQueue::leave() {
  const std::lock_guard lock(mutex_);
  turns_.pop_front();
  moved_.notify_all();
}

int64_t DeviceQueue::length() {
  const std::lock_guard lock(mutex_);
  return std::ssize(turns_);
}

Turn::Turn(DeviceQueue& queue, Clock clock, Rank rank, CancelToken cancel)
    : queue_(queue), clock_(std::move(clock)), rank_(rank), cancel_(std::move(cancel)), since_(clock_()) {
  wait();
}

void Turn::wait() {
  queue_.enter(this, rank_ == Rank::leader);
  const double asked = std::exchange(since_, clock_());
  waited_ += since_ - asked;
  slice_ = rank_ == Rank::background ? background_slice(since_ - asked)
           : rank_ == Rank::leader   ? leader_slice
                                     : follower_slice;
}

void Turn::yield() {
  cancel_.throw_if_cancelled();
  const double now = clock_();
  if (now - since_ < slice_ || queue_.length() < 2) return;
  since_ = now;
  queue_.leave();
  wait();
}

}  // namespace posescope
