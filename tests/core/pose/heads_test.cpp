#include "pose/heads.h"

#include "pose/sampling.h"
#include "support.h"

namespace posescope::test {
namespace {

TEST(PaintedCrops, AreGreyInTheCircleAndUnchangedElsewhere) {
  const cv::Mat3b white(200, 200, cv::Vec3b(255, 255, 255));
  const Circle head{{120, 90}, 21.3F};
  for (const Crop& crop : {Crop{{100, 100}, {128, 128}, 0, {head}}, Crop{{110, 95}, {-90, 90}, 0.7F, {head}}}) {
    const Tensor input = Tensor::zeros(DType::f32, {64, 64, 3});
    sample(white, crop, {.scale = {1, 1, 1}, .offset = {}}, input);
    for (int64_t place = 0; place < 64 * 64; ++place) {
      const Point unit = Point(cv::Point(static_cast<int>(place % 64), static_cast<int>(place / 64))) / 64;
      ASSERT_EQ(input.floats()[3 * place + 1], head.contains(crop.to_frame(unit)) ? 128 : 255) << unit;
    }
  }
}

TEST(Neighbours, AreThoseInTheCropAndSpareTheOwnHead) {
  const Circle own{{100, 100}, 10}, touching{{125, 100}, 20}, far{{400, 100}, 10};
  const std::vector<Circle> painted = neighbours_in({{100, 150}, {150, 150}}, own, {own, touching, far});
  EXPECT_THAT(painted, testing::ElementsAre(Circle{touching.centre, 15}));
}

}  // namespace
}  // namespace posescope::test
