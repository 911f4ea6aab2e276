#include "pose/skeleton.h"

#include "support.h"

namespace posescope::test {
namespace {

TEST(Skeleton, PairsEveryJointThatHasASide) {
  for (const int joints : {17, 26, 133}) {
    const Skeleton skeleton = *usual_skeleton(joints);
    for (int joint = 0; joint < joints; ++joint) {
      EXPECT_EQ(skeleton.opposite(joint) == joint, skeleton.side(joint) == Side::middle);
      EXPECT_EQ(skeleton.opposite(skeleton.opposite(joint)), joint);
    }
  }
}

}  // namespace
}  // namespace posescope::test
