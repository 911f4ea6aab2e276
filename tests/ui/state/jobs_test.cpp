#include "state/jobs.h"

#include <future>

#include "fixture.h"

namespace posescope::test {
namespace {

struct Heard : testing::Test {
  void start(const std::function<std::string(const CancelToken&, const Progress&)>& work) {
    const auto hear = [this, thread = std::this_thread::get_id()](const std::string& text) {
      EXPECT_EQ(std::this_thread::get_id(), thread);
      heard.push_back(text);
    };
    jobs.start(work, hear, hear, [hear](const std::string& activity, double) { hear(activity); });
  }

  bool hears(size_t count) {
    return eventually([&] {
      QApplication::processEvents();
      return heard.size() >= count;
    });
  }

  std::vector<std::string> heard;
  Jobs jobs;
};

TEST_F(Heard, ProgressAndTheOutcomeComeInOrderOnTheGuiThread) {
  start([](const CancelToken&, const Progress& progress) {
    for (const char* activity : {"one", "one", "two"}) progress(activity, -1);
    return "done";
  });
  ASSERT_TRUE(hears(3));
  EXPECT_THAT(heard, testing::ElementsAre("one", "two", "done"));
}

TEST_F(Heard, ACancelledJobFailsAndALaterOneGoesOn) {
  std::promise<void> second_began;
  start([&](const CancelToken&, const Progress& progress) {
    second_began.get_future().wait();
    progress("late", 0);
    return "first";
  });
  jobs.cancel();
  start([&](const CancelToken& cancel, const Progress&) {
    second_began.set_value();
    cancel.throw_if_cancelled();
    return "second";
  });
  ASSERT_TRUE(hears(2));
  EXPECT_THAT(heard, testing::UnorderedElementsAre("cancelled", "second"));
}

TEST_F(Heard, NothingOfAnAbandonedJobThoughItHadReported) {
  std::promise<void> reported;
  start([&](const CancelToken&, const Progress& progress) {
    progress("first's progress", 0);
    reported.set_value();
    return "first";
  });
  reported.get_future().wait();
  jobs.abandon();
  start([](const CancelToken&, const Progress&) { return "second"; });
  ASSERT_TRUE(hears(1));
  EXPECT_THAT(heard, testing::ElementsAre("second"));
}

TEST(Jobs, AreCancelledAndAwaitedAtTheEnd) {
  bool ended = false;
  const auto work = [&](const CancelToken& cancel, const Progress&) {
    return ended = eventually([&] { return cancel.cancelled(); });
  };
  Jobs().start(work, [](bool) { ADD_FAILURE() << "its owner has gone"; }, {});
  EXPECT_TRUE(ended);
}

}  // namespace
}  // namespace posescope::test
