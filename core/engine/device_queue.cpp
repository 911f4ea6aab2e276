#include "engine/device_queue.h"

namespace posescope {

void DeviceQueue::enter() {
  std::unique_lock lock(mutex_);
  const int64_t ticket = issued_++;
  moved_.wait(lock, [&] { return served_ == ticket; });
}

void DeviceQueue::leave() {
  const std::lock_guard lock(mutex_);
  ++served_;
  moved_.notify_all();
}

int64_t DeviceQueue::length() {
  const std::lock_guard lock(mutex_);
  return issued_ - served_;
}

DeviceQueue::Turn::Turn(DeviceQueue& queue, Clock clock, double slice_seconds)
    : queue_(queue), clock_(std::move(clock)), slice_(slice_seconds) {
  queue_.enter();
  since_ = clock_();
}

void DeviceQueue::Turn::offer() {
  const double now = clock_();
  if (now - since_ < slice_ || queue_.length() < 2) return;
  queue_.leave();
  queue_.enter();
  since_ = clock_();
  waited_ += since_ - now;
}

}  // namespace posescope
