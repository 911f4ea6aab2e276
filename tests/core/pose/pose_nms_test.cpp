#include "pose/pose_nms.h"

#include "poses.h"
#include "support.h"

namespace posescope::test {
namespace {

TEST(PoseNms, IncludeTheSameBodyReadFromBehind) {
  Detection wide = pose_at({100, 100});
  for (Keypoint& joint : wide.keypoints) joint.at.x = 100 + 3 * (joint.at.x - 100);
  const Detection from_behind = with_sides_exchanged(wide);
  EXPECT_TRUE(is_duplicate(from_behind, {wide}));
  EXPECT_TRUE(same_shoulders(from_behind, wide));
  EXPECT_FALSE(is_duplicate(pose_at({200, 100}), {wide}));
}

}  // namespace
}  // namespace posescope::test
