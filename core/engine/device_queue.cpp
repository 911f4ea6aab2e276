#include "engine/device_queue.h"

namespace posescope {

namespace {

// Seconds for which a lane keeps a device that another wants. A small network's pass fits in a follower's slice.
constexpr double leader_slice = 0.1, follower_slice = 0.012, background_slice = 0.003;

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
    : queue_(queue), clock_(std::move(clock)), rank_(rank), cancel_(std::move(cancel)) {
  queue_.enter(this, rank_ == Rank::leader);
  since_ = clock_();
}

void Turn::yield() {
  cancel_.throw_if_cancelled();
  const double now = clock_();
  const double slice = rank_ == Rank::leader     ? leader_slice
                       : rank_ == Rank::follower ? follower_slice
                                                 : background_slice;
  if (now - since_ < slice || queue_.length() < 2) return;
  queue_.leave();
  queue_.enter(this, rank_ == Rank::leader);
  since_ = clock_();
  waited_ += since_ - now;
}

}  // namespace posescope
