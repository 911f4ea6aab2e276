#include "results/privacy.h"

#include <opencv2/imgproc.hpp>

#include "poses.h"
#include "results/excerpt.h"
#include "support.h"

namespace posescope::test {
namespace {

/// Someone who stands in a picture of noise.
struct PrivatePicture : testing::Test {
  PrivatePicture() {
    cv::RNG(1).fill(image, cv::RNG::UNIFORM, 0, 256);
    person.id = 1;
    rescale(person, 3);
  }

  Point trunk() const { return (person.joint(Joint::left_hip)->at + person.joint(Joint::right_hip)->at) / 2; }

  bool sharp_at(Point place, const Result& result) const {
    const cv::Rect area(cv::Point(place) - cv::Point(2, 2), cv::Size(5, 5));
    return cv::norm(private_picture(result, Privacy::faces)(area), image(area), cv::NORM_L1) < 10 * area.area();
  }

  cv::Mat3b image = cv::Mat3b(480, 640);
  Detection person = pose_at({100, 80});
};

TEST_F(PrivatePicture, ShowsOnlyTheBodiesOfThoseWhoAreFound) {
  const Result result{.frame = {image}, .people = {person}, .faces = std::vector<Circle>()};
  EXPECT_TRUE(sharp_at(trunk(), result));
  EXPECT_FALSE(sharp_at(person.joint(Joint::nose)->at, result));
  EXPECT_FALSE(sharp_at({600, 240}, result));
}

TEST_F(PrivatePicture, ShowsNothingUntilTheFacesHaveBeenSought) {
  EXPECT_FALSE(sharp_at(trunk(), {.frame = {image}, .people = {person}}));
}

TEST_F(PrivatePicture, HidesAFaceOrARemovedHeadInFrontOfABody) {
  EXPECT_FALSE(sharp_at(trunk(), {.frame = {image}, .people = {person}, .faces = {{{trunk(), 10}}}}));

  Detection child = person;
  child.id = 2;
  for (Keypoint& joint : child.keypoints) joint.at += trunk() - head_of(person).centre;
  const Result both{.frame = {image}, .people = {person, child}, .faces = std::vector<Circle>()};
  EXPECT_FALSE(sharp_at(trunk(), Excerpt{.person = 1}.of({both}).at(0)));
}

TEST_F(PrivatePicture, LeavesNoFeatureOfAFaceThatFillsAQuarter) {
  // Stripes as far apart as the eyes of such a face, which is half the picture wide.
  image = 0;
  for (int x = 0; x < image.cols; x += 120) image.colRange(x, std::min(x + 30, image.cols)) = cv::Vec3b(255, 255, 255);
  cv::Mat edges;
  cv::Sobel(private_picture({.frame = {image}}, Privacy::faces), edges, CV_32F, 1, 0, 1);
  EXPECT_LT(cv::norm(edges, cv::NORM_INF) / 2, 255.0 / 60) << "no edge is sharper than half that distance";
}

TEST_F(PrivatePicture, CopesWithAnyNumbersAndLeavesTheFrameAlone) {
  const cv::Mat before = image.clone();
  for (const float wild : {-1e30F, -14.0F, 0.0F, 1e4F, 1e30F, NAN, INFINITY}) {
    for (const char* joint : {"nose", "left_shoulder", "left_wrist"}) {
      Detection broken = person;
      broken.keypoints[person.skeleton->find(joint)].at.x = wild;
      const Result result{.frame = {image}, .people = {broken}, .faces = {{{{wild, 40}, 20}, {{40, 40}, wild}}}};
      EXPECT_FALSE(sharp_at(person.joint(Joint::left_eye)->at, result)) << joint << " " << wild;
    }
  }
  EXPECT_EQ(cv::norm(image, before), 0);
}

TEST(Excerpt, OfOnePersonHoldsNobodyElsesName) {
  const Excerpt excerpt{.person = 2, .corrections = {{.kind = Correction::Kind::name, .id = 3, .name = "Cleo"}}};
  EXPECT_EQ(excerpt.of(Header{.names = {{1, "Ana"}, {2, "Ben"}}}).names, (Names{{2, "Ben"}}));
}

}  // namespace
}  // namespace posescope::test
