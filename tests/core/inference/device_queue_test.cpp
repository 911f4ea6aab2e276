#include "inference/device_queue.h"

#include <future>

#include "support.h"

namespace posescope::test {
namespace {

TEST(DeviceQueue, YieldsAfterItsSliceAndDoesNotCountTheWait) {
  DeviceQueue queue;
  std::atomic<double> now = 0;
  const Clock clock = [&] { return now.load(); };
  DeviceLock slow(queue, clock, Priority::follower);
  auto other = std::async(std::launch::async, [&] {
    const DeviceLock turn(queue, clock, Priority::follower);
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

TEST(DeviceQueue, LetsTheLeaderGoNext) {
  DeviceQueue queue;
  std::vector<bool> order;
  std::vector<std::future<void>> waiting;
  {
    const DeviceLock holder(queue, steady_seconds, Priority::follower);
    for (const bool leads : {false, false, true}) {
      waiting.push_back(std::async(std::launch::async, [&, leads] {
        const DeviceLock turn(queue, steady_seconds, leads ? Priority::leader : Priority::follower);
        order.push_back(leads);
      }));
      EXPECT_TRUE(eventually([&] { return queue.length() == 1 + std::ssize(waiting); }));
    }
  }
  waiting.clear();
  EXPECT_EQ(order, (std::vector{true, false, false}));
}

TEST(DeviceQueue, StopsCancelledWorkAtItsNextYield) {
  DeviceQueue queue;
  CancelToken cancel;
  DeviceLock turn(queue, steady_seconds, Priority::follower, cancel);
  turn.yield();
  cancel.cancel();
  EXPECT_THROW(turn.yield(), Cancelled);
}

}  // namespace
}  // namespace posescope::test
