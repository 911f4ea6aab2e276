#pragma once

#include <condition_variable>
#include <mutex>

#include "base/callbacks.h"

namespace posescope {

/// Lanes on one device take turns, in the order they came, so that they never spoil each other's figures.
class DeviceQueue {
 public:
  class Turn {
   public:
    Turn(DeviceQueue& queue, Clock clock, double slice_seconds);
    Turn(const Turn&) = delete;
    ~Turn() { queue_.leave(); }

    /// Goes to the back of the queue, if the slice is used up and someone waits.
    void offer();

    /// A clock that stands still while the turn is given away.
    double own_time() const { return clock_() - waited_; }

   private:
    DeviceQueue& queue_;
    Clock clock_;
    double slice_, since_ = 0, waited_ = 0;
  };

  /// Those who hold or wait for a turn.
  int64_t length();

 private:
  void enter();
  void leave();

  std::mutex mutex_;
  std::condition_variable moved_;
  int64_t issued_ = 0, served_ = 0;
};

}  // namespace posescope
