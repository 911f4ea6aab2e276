#include "tracking/search.h"

#include "models/detector.h"
#include "models/families.h"
#include "support.h"

namespace posescope::test {
namespace {

TEST(Search, LooksAtTheWholeFrameWithinHalfASecondAndAtEveryTileInTime) {
  const Tiling tiling = load_detector("blazepose", load_model("blazepose"))->tiling;
  SearchPlan plan;
  const std::vector<Crop> all = plan.next(tiling, {1920, 1080}, 0);
  std::vector<Crop> seen;
  for (int frame = 1, whole = 0; frame <= 90; ++frame) {
    const std::vector<Crop> tiles = plan.next(tiling, {1920, 1080}, frame / 30.0);
    ASSERT_LE(tiles.size(), 1);
    seen.insert(seen.end(), tiles.begin(), tiles.end());
    if (!tiles.empty() && tiles[0].size.width == 1920) whole = frame;
    EXPECT_LT(frame - whole, 15);
  }
  EXPECT_THAT(seen, testing::IsSupersetOf(all));
}

}  // namespace
}  // namespace posescope::test
