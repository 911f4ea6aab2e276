#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "base/callbacks.h"
#include "base/cancel.h"

namespace posescope {

class DeviceLock;

enum class Priority {
  leader,  // The leading lane always goes next.
  follower,
};

/// Work on one device takes turns, so that nothing spoils a lane's times. The leader always goes next, so that it waits
/// for one slice at most, however many others want the device.
class DeviceQueue {
 public:
  /// Returns how many hold or wait for the device.
  int64_t length();

 private:
  friend DeviceLock;
  void enter(const DeviceLock* device_lock, bool next);
  void leave();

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

  /// This is called between operators. It throws if the work is cancelled, and queues again if the slice is used up and
  /// someone waits.
  void yield();

  /// Reads a clock that stands still while the device is given away.
  double own_time() const { return clock_() - waited_; }

 private:
  void wait();

  DeviceQueue& queue_;
  Clock clock_;
  Priority priority_;
  CancelToken cancel_;
  double since_, slice_ = 0, waited_ = 0;
};

}  // namespace posescope
