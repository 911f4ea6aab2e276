#include "inference/device_queue.h"

#include <future>

#include "support.h"

namespace posescope::test {
namespace {

TEST(DeviceQueue, YieldsAfterItsSliceAndDoesNotCountTheWait) {
  DeviceQueue queue;
  std::atomic<double> now = 0;
  const Clock clock = [&] { return now.load(); };
  DeviceLock slow(queue, clock, Priority::background);
  auto other = std::async(std::launch::async, [&] {
    const DeviceLock turn(queue, clock, Priority::background);
    now = now + 100;
  });
  ASSERT_TRUE(eventually([&] { return queue.length() == 2; }));
  slow.yield();
  EXPECT_EQ(now, 0);
  now = 2;
  slow.yield();
  EXPECT_EQ(now, 102);
  EXPECT_EQ(slow.own_time(), 2);
}

TEST(DeviceQueue, LetsUrgentWorkGoNext) {
  DeviceQueue queue;
  std::vector<bool> order;
  std::vector<std::future<void>> waiting;
  {
    const DeviceLock holder(queue, steady_seconds, Priority::background);
    for (const bool urgent : {false, false, true}) {
      waiting.push_back(std::async(std::launch::async, [&, urgent] {
        const DeviceLock turn(queue, steady_seconds, urgent ? Priority::urgent : Priority::background);
        order.push_back(urgent);
      }));
      EXPECT_TRUE(eventually([&] { return queue.length() == 1 + std::ssize(waiting); }));
    }
  }
  waiting.clear();
  EXPECT_EQ(order, (std::vector{true, false, false}));
}

TEST(DeviceQueue, BackgroundWorkGivesWayAtOnceOnlyToUrgentWork) {
  for (const Priority priority : {Priority::urgent, Priority::background}) {
    DeviceQueue queue;
    const Clock stopped = [] { return 0.0; };
    std::atomic<bool> has_run = false;
    std::future<void> other;
    DeviceLock slow(queue, stopped, Priority::background);
    other = std::async(std::launch::async, [&] {
      const DeviceLock turn(queue, stopped, priority);
      has_run = true;
    });
    ASSERT_TRUE(eventually([&] { return queue.length() == 2; }));
    slow.yield();
    EXPECT_EQ(has_run, priority == Priority::urgent);
  }
}

TEST(DeviceQueue, StopsCancelledWorkAtItsNextYield) {
  DeviceQueue queue;
  CancelToken cancel;
  DeviceLock turn(queue, steady_seconds, Priority::background, cancel);
  turn.yield();
  cancel.cancel();
  EXPECT_THROW(turn.yield(), Cancelled);
}

}  // namespace
}  // namespace posescope::test
