#include "models/mediapipe/outline.h"

#include "support.h"

namespace posescope::test {
namespace {

TEST(Outline, FollowsARingToAFractionOfACell) {
  cv::Mat1f logits(256, 256);
  logits.forEach(
      [](float& value, const int* at) { value = 20 - std::abs(std::hypot(at[0] - 128.0F, at[1] - 128.0F) - 70); });
  logits(5, 5) = 50;  // a speck
  const Outline outline = outline_of(logits, {{300, 200}, {512, 512}, 1});
  ASSERT_EQ(outline.size(), 2);
  for (const std::vector<Point>& ring : outline) {
    for (const Point& point : ring) EXPECT_NEAR(std::abs(cv::norm(point - Point(300, 200)) - 140), 40, 0.3);
  }
  EXPECT_THAT(outline_of(cv::Mat1f(256, 256, NAN), {}), testing::IsEmpty());
}

}  // namespace
}  // namespace posescope::test
