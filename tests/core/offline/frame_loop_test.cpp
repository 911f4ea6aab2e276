#include "offline/frame_loop.h"

#include "base/error.h"
#include "support.h"

namespace posescope::test {
namespace {

/// Gives a frame each second, and breaks off after so many.
class BreakingSource final : public Source {
 public:
  explicit BreakingSource(int64_t frames) : frames_(frames) { info.kind = SourceKind::video; }

  std::optional<Frame> read() override {
    if (next_ == frames_) fail("it broke off");
    const int64_t index = next_++;
    return Frame{.index = index, .time = static_cast<double>(index)};
  }

 private:
  int64_t frames_, next_ = 0;
};

/// Takes three frames at once, and notes what happens.
struct BatchedJob : testing::Test {
  std::vector<int64_t> shown, processed;
  std::optional<Ending> ending;

  int64_t run(int64_t frames, Period period, int64_t enough) {
    BreakingSource source(frames);
    const auto show = [&](std::span<const Frame> coming) {
      for (const Frame& frame : coming) shown.push_back(frame.index);
    };
    const auto process = [&](const Frame& frame) {
      EXPECT_THAT(shown, testing::Contains(frame.index));
      processed.push_back(frame.index);
      return std::vector<Result>();
    };
    const auto go_on = [&](int64_t done) { return done == enough ? Next::enough : Next::go_on; };
    const Writers writers = at_the_end([&](Ending how) { ending = how; });
    return process_all(source, period, process, writers, go_on, ignore_warning, {3, show});
  }
};

TEST_F(BatchedJob, KeepsEveryFrameBeforeABreak) {
  EXPECT_THROW(run(23, {}, 0), Error);
  EXPECT_EQ(processed.size(), 23);
  EXPECT_TRUE(std::ranges::is_sorted(processed));
  EXPECT_EQ(ending, Ending::partial);
}

TEST_F(BatchedJob, IsWholeIfItHasEnoughBeforeTheBreak) {
  EXPECT_EQ(run(23, {}, 20), 20);
  EXPECT_EQ(ending, Ending::whole);
}

TEST_F(BatchedJob, IsShownOnlyThePeriod) {
  EXPECT_EQ(run(23, {2, 6}, 0), 4);
  EXPECT_THAT(shown, testing::ElementsAre(2, 3, 4, 5));
}

}  // namespace
}  // namespace posescope::test
