#include "inference/device_queue.h"

#include <algorithm>
#include <utility>

namespace posescope {
namespace {

/// Work keeps a device that another wants for this many seconds. Most frames fit in that, and keep their caches warm.
constexpr double slice = 0.1;

/// Background work gives way to urgent work sooner: once it has run for this share of the time that it last waited.
constexpr double background_share = 0.33;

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

std::optional<Priority> DeviceQueue::waiting() {
  const std::lock_guard lock(mutex_);
  if (locks_.size() < 2) return std::nullopt;
  return locks_[1]->priority_;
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
  queue_.enter(this, priority_ == Priority::urgent);
  const double now = clock_();
  last_wait_ = now - since_;
  waited_ += last_wait_;
  since_ = now;
}

void DeviceLock::yield() {
  cancel_.throw_if_cancelled();
  const std::optional<Priority> next = queue_.waiting();
  if (!next) return;
  const bool gives_way = priority_ == Priority::background && next == Priority::urgent;
  const double now = clock_();
  if (now - since_ < (gives_way ? std::min(slice, background_share * last_wait_) : slice)) return;
  since_ = now;
  priority_ = Priority::background;
  queue_.leave();
  wait();
}

}  // namespace posescope
