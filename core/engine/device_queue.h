#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "base/callbacks.h"

namespace posescope {

/// Lanes on one device take turns, so that they never spoil each other's figures. The leader always goes next, so
/// that it waits for one slice at most, however many lanes follow.
class DeviceQueue {
 public:
  class Turn {
   public:
    Turn(DeviceQueue& queue, Clock clock, bool leads);
    Turn(const Turn&) = delete;
    ~Turn() { queue_.leave(); }

    /// Queues again, if the slice is used up and someone waits.
    void offer();

    /// A clock that stands still while the turn is given away.
    double own_time() const { return clock_() - waited_; }

   private:
    DeviceQueue& queue_;
    Clock clock_;
    bool leads_;
    double since_ = 0, waited_ = 0;
  };

  /// Those who hold or wait for a turn.
  int64_t length();

 private:
  void enter(const Turn* turn, bool next);
  void leave();

  std::mutex mutex_;
  std::condition_variable moved_;
  std::deque<const Turn*> turns_;  // the first has the device
};

}  // namespace posescope
