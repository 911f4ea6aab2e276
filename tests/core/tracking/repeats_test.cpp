#include "tracking/repeats.h"

#include <opencv2/imgproc.hpp>

#include "support.h"

namespace posescope::test {
namespace {

/// Returns which of 60 frames in a second are repeats, of a noisy picture with a small bright thing at `place(frame)`.
std::string repeats_of(const std::function<int(int)>& place) {
  cv::RNG random(1);
  RepeatFinder finder;
  std::string found;
  for (int frame = 0; frame < 12; ++frame) {
    cv::Mat3b image(720, 1280);
    random.fill(image, cv::RNG::UNIFORM, 99, 102);
    cv::rectangle(image, {place(frame), 300, 30, 80}, cv::Scalar::all(220), cv::FILLED);
    found += finder.is_repeat(image, frame / 60.0) ? "r" : ".";
  }
  return found;
}

TEST(RepeatFinder, FindsFramesThatWereFilledInAndNoOthers) {
  EXPECT_EQ(repeats_of([](int frame) { return 12 * (frame / 2); }), ".r.r.r.r.r.r");
  EXPECT_EQ(repeats_of([](int frame) { return 12 * (frame * 2 / 5); }), ".rr.r.rr.r.r");
  EXPECT_EQ(repeats_of([](int frame) { return 6 * frame; }), "............");
}

TEST(RepeatFinder, LooksAgainAtAPictureThatKeepsStill) {
  EXPECT_THAT(repeats_of([](int) { return 0; }).substr(1), testing::HasSubstr("."));
}

TEST(FilmClock, StepsAsTheFramesWereFilmed) {
  for (const auto& [fps, filled_to] : {std::pair{30, 36}, {25, 30}, {30, 50}, {24, 60}, {30, 60}}) {
    FilmClock clock;
    double last = 0;
    for (int frame = 0; frame < 3 * filled_to; ++frame) {
      const bool repeated = frame > 0 && frame * fps / filled_to == (frame - 1) * fps / filled_to;
      const double time = clock.time_of(1.0 * frame / filled_to, repeated);
      const double steps = (time - std::exchange(last, time)) * fps;
      if (frame < filled_to) continue;
      EXPECT_NEAR(steps, repeated ? 0 : 1, 0.1) << fps << " " << filled_to << " " << frame;
    }
  }
}

TEST(FilmClock, KeepsTheTimesOfAClipWithoutRepeats) {
  FilmClock clock;
  for (const double time : {5.0, 5.03, 5.1, 5.11, 7.0, 7.02, 0.0, 0.04}) EXPECT_EQ(clock.time_of(time, false), time);
}

}  // namespace
}  // namespace posescope::test
