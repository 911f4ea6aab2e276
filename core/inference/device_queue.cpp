#include "inference/device_queue.h"

#include <algorithm>
#include <utility>

namespace posescope {
namespace {

// A lane keeps a device that another wants for this many seconds. A small network's pass fits in a follower's slice.
constexpr double leader_slice = 0.1, follower_slice = 0.012;

}  // namespace

void DeviceQueue::enter(const DeviceLock* device_lock, bool next) {
  std::unique_lock lock(mutex_);
  locks_.insert(next && !locks_.empty() ? locks_.begin() + 1 : locks_.end(), device_lock);
  moved_.wait(lock, [&] { return locks_.front() == device_lock; });
}

void DeviceQueue::leave() {
  const std::lock_guard lock(mutex_);
  locks_.pop_front();
  moved_.notify_all();
}

int64_t DeviceQueue::length() {
  const std::lock_guard lock(mutex_);
  return std::ssize(locks_);
}

DeviceLock::DeviceLock(DeviceQueue& queue, Clock clock, Priority priority, CancelToken cancel)
    : queue_(queue), clock_(std::move(clock)), priority_(priority), cancel_(std::move(cancel)), since_(clock_()) {
  wait();
}

void DeviceLock::wait() {
  queue_.enter(this, priority_ == Priority::leader);
  const double now = clock_(), wait = now - since_;
  since_ = now;
  waited_ += wait;
  slice_ = priority_ == Priority::leader ? leader_slice : follower_slice;
}

void DeviceLock::yield() {
  cancel_.throw_if_cancelled();
  const double now = clock_();
  if (now - since_ < slice_ || queue_.length() < 2) return;
  since_ = now;
  queue_.leave();
  wait();
}

}  // namespace posescope
