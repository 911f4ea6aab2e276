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

}  // namespace
}  // namespace posescope::test
