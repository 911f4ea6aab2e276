#include <opencv2/imgproc.hpp>

#include "models/mediapipe/outline.h"
#include "pose/sampling.h"
#include "poses.h"
#include "support.h"

namespace posescope::test {
namespace {

TEST(Sampling, IsBilinearUpToEveryEdgeOfAnyPicture) {
  Random random;
  const auto real = [&](int least, int most) { return static_cast<float>(random.between(16 * least, 16 * most)) / 16; };
  for (int turn = 0; turn < 200; ++turn) {
    cv::Mat3b image(static_cast<int>(random.between(1, 9)), static_cast<int>(random.between(1, 9)));
    cv::RNG(turn).fill(image, cv::RNG::UNIFORM, 0, 256);
    const Crop crop{{real(0, 8), real(0, 8)}, {real(1, 20), real(1, 20)}, real(-3, 3)};
    const int width = static_cast<int>(random.between(1, 70)), height = static_cast<int>(random.between(1, 40));
    const Tensor out = Tensor::zeros(DType::f32, {height, width, 3});
    sample(image, crop, {.repeat_edges = true, .scale = {1, 1, 1}, .bgr = true}, out);
    for (int i = 0; i < width * height; ++i) {
      const Point at = crop.to_frame({1.0F * (i % width) / width, 1.0F * static_cast<int>(i / width) / height});
      const double x = std::clamp<double>(at.x, 0, image.cols - 1), y = std::clamp<double>(at.y, 0, image.rows - 1);
      const auto row = [&](int v) {
        return cv::Vec3d(image(v, cvFloor(x))) * (1 - x + cvFloor(x)) +
               cv::Vec3d(image(v, cvCeil(x))) * (x - cvFloor(x));
      };
      const cv::Vec3d expected = row(cvFloor(y)) * (1 - y + cvFloor(y)) + row(cvCeil(y)) * (y - cvFloor(y));
      for (int channel = 0; channel < 3; ++channel) ASSERT_NEAR(out.floats()[3 * i + channel], expected[channel], 0.51);
    }
  }
}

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

TEST(Parts, MoveWithTheJointsWhenAPictureIsResized) {
  Detection person = pose_at({100, 100});
  const Point nose = person.keypoints[0].at;
  person.face = {{nose.x, nose.y, 4}};
  person.mask = {{nose}};
  person.world = {{1, 2, 3}};
  rescale(person, 0.5F);
  EXPECT_EQ(person.face[0], cv::Point3f(person.keypoints[0].at.x, person.keypoints[0].at.y, 2));
  EXPECT_EQ(person.mask[0][0], person.keypoints[0].at);
  EXPECT_EQ(person.world[0], cv::Point3f(1, 2, 3));
}

}  // namespace
}  // namespace posescope::test
