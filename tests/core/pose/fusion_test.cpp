#include "pose/fusion.h"

#include "poses.h"
#include "support.h"

namespace posescope::test {
namespace {

TEST(FusedLooks, IgnoreAStrayOneButLowerTheScore) {
  const Detection steady = pose_at({100, 100});
  Detection agreed = steady, disputed = steady;
  fuse_poses(agreed, {steady, steady, steady});
  fuse_poses(disputed, {steady, steady, pose_at({160, 100})});
  EXPECT_FLOAT_EQ(agreed.score, steady.score);
  EXPECT_NEAR(disputed.score, steady.score * (1 + 0.75) / 2, 0.05);
  EXPECT_NEAR(disputed.keypoints[0].at.x, steady.keypoints[0].at.x, 2) << "the mean would be 15 further";
}

}  // namespace
}  // namespace posescope::test
