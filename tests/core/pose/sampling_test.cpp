#include "pose/sampling.h"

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

}  // namespace
}  // namespace posescope::test
