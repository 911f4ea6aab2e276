#include "poses.h"
#include "support.h"

namespace posescope::test {
namespace {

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
