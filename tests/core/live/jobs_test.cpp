#include "live/jobs.h"

#include "support.h"

namespace posescope::test {
namespace {

TEST(Jobs, StartingOneLeavesAnotherCancelled) {
  std::promise<void> second_began;
  std::string fault;
  bool second_cancelled = true;
  {
    Jobs jobs;
    const auto first = [&](const CancelToken& cancel) {
      second_began.get_future().wait();
      cancel.throw_if_cancelled();
    };
    std::promise<void> failed;
    jobs.start(first,
               [&](const std::string& message, const CancelToken&) {
                 fault = message;
                 failed.set_value();
               })
        .cancel();
    jobs.start(
        [&](const CancelToken& cancel) {
          second_cancelled = cancel.cancelled();
          second_began.set_value();
        },
        {});
    failed.get_future().wait();
  }
  EXPECT_EQ(fault, "cancelled");
  EXPECT_FALSE(second_cancelled);
}

TEST(Jobs, AreCancelledAndAwaitedAtTheEnd) {
  bool ended = false;
  Jobs().start([&](const CancelToken& cancel) { ended = eventually([&] { return cancel.cancelled(); }); }, {});
  EXPECT_TRUE(ended);
}

}  // namespace
}  // namespace posescope::test
