#include "media/cameras.h"

#include "support.h"

namespace posescope::test {
namespace {

TEST(Cameras, OfferMjpgOnlyWhereItIsFaster) {
  const CameraMode small{{640, 480}, 30}, slow{{1280, 720}, 10}, fast{{1280, 720}, 30, true},
      large{{1920, 1080}, 30, true};
  const auto modes = useful_modes({{{640, 480}, 30, true}, small, slow, fast, large});
  EXPECT_THAT(modes, testing::ElementsAre(large, fast, slow, small));
  EXPECT_EQ(default_mode(modes), fast);
}

}  // namespace
}  // namespace posescope::test
