#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "base/callbacks.h"
#include "base/cancel.h"

namespace posescope {

class DeviceLock;

enum class Priority {
  urgent,  // Somebody is watching for this work, so it goes next, until it has used up a slice.
  background,
};

/// Work on one device takes turns, so that nothing spoils a lane's times.
class DeviceQueue {
 public:
  /// Returns how many hold or wait for the device.
  int64_t length();

 private:
  friend DeviceLock;
  void enter(const DeviceLock* device_lock, bool next);
  void leave();
  /// Returns the priority of the work that waits next, if any does.
  std::optional<Priority> waiting();

  std::mutex mutex_;
  std::condition_variable moved_;
  std::deque<const DeviceLock*> locks_;  // The first of these has the device.
};

/// Waits for a device, and holds it while it lives.
class DeviceLock {
 public:
  DeviceLock(DeviceQueue& queue, Clock clock, Priority priority, CancelToken cancel = {});
  DeviceLock(const DeviceLock&) = delete;
  ~DeviceLock() { queue_.leave(); }

  /// This is called between steps. It throws if the work is cancelled, and queues again if the slice is used up and
  /// someone waits.
  void yield();

  /// Reads a clock that stands still while the device is given away.
  double own_time() const { return clock_() - waited_; }

 private:
  friend DeviceQueue;
  void wait();

  DeviceQueue& queue_;
  Clock clock_;
  Priority priority_;
  CancelToken cancel_;
  double since_, last_wait_ = 0, waited_ = 0;
};

}  // namespace posescope
