#include "tracking/search_plan.h"

#include "models/detector.h"
#include "models/families.h"
#include "support.h"

namespace posescope::test {
namespace {

TEST(Search, LooksAtTheWholeFrameWithinHalfASecondAndAtEveryTileInTime) {
  const Tiling tiling = load_detector("blazepose", load_model("blazepose"))->tiling;
  const cv::Mat image(1080, 1920, CV_8UC3, cv::Scalar::all(90));
  SearchPlan plan;
  const std::vector<Crop> all = plan.next(tiling, image, 0, {});
  std::vector<Crop> seen;
  for (int frame = 1, whole = 0; frame <= 90; ++frame) {
    const std::vector<Crop> tiles = plan.next(tiling, image, frame / 30.0, {});
    ASSERT_LE(tiles.size(), 1);
    seen.insert(seen.end(), tiles.begin(), tiles.end());
    if (!tiles.empty() && tiles[0].size.width == 1920) whole = frame;
    EXPECT_LT(frame - whole, 15);
  }
  EXPECT_THAT(seen, testing::IsSupersetOf(all));
}

TEST(Search, RestsWhileOnlyTheTrackedPeopleMoveAndWakesForANewcomer) {
  const Tiling tiling{.scales = {{1, 0.1}, {0.3F, 1}}};
  const cv::Rect person(800, 200, 300, 800), newcomer(40, 500, 80, 240);
  cv::Mat image(1080, 1920, CV_8UC3, cv::Scalar::all(90));
  SearchPlan plan;
  const size_t tiles = plan.next(tiling, image, 0, {person}).size();
  std::vector<Crop> seen;
  int whole = 0;
  const auto play = [&](int first, int end) {
    seen.clear();
    for (int frame = first; frame < end; ++frame) {
      image(person) = cv::Scalar::all(frame * 37 % 256);
      for (const Crop& tile : plan.next(tiling, image, frame / 30.0, {person})) {
        seen.push_back(tile);
        if (tile.size.width == 1920) whole = frame;
      }
      EXPECT_LT(frame - whole, 15) << "someone may come from behind the person";
    }
  };
  play(1, 83);
  EXPECT_LE(seen.size(), 7);

  image(newcomer) = cv::Scalar::all(120);
  play(83, 87);
  EXPECT_EQ(whole, 83);
  EXPECT_TRUE(std::ranges::any_of(seen, [&](const Crop& tile) {
    return tile.size.width < 1920 && Box(tile.to_frame({0, 0}), tile.size).contains(centre_of(newcomer));
  }));

  play(87, 240);
  std::erase_if(seen, [](const Crop& tile) { return tile.size.width == 1920; });
  EXPECT_GE(seen.size(), tiles - 1) << "quiet tiles are still searched in time";
}

}  // namespace
}  // namespace posescope::test
