#include "tracking/cuts.h"

#include "scene.h"
#include "support.h"

namespace posescope::test {
namespace {

using testing::ElementsAre;

TEST(Cuts, AreNewShotsButNotPansExposuresDropoutsOrSomeonePassing) {
  const auto cuts = [](const std::function<cv::Mat(int)>& at_frame) {
    CutFinder finder;
    std::vector<int> found;
    for (int frame = 0; frame < 16; ++frame) {
      if (finder.is_cut(at_frame(frame))) found.push_back(frame);
    }
    return found;
  };
  const auto view = [](int seed, int x = 0) { return room(seed)(cv::Rect({x, 0}, frame_size)).clone(); };
  EXPECT_THAT(cuts([&](int frame) { return view(frame / 6 + 1); }), ElementsAre(6, 12));
  EXPECT_THAT(cuts([&](int frame) { return frame == 7 ? cv::Mat(view(1) * 0) : view(frame / 8 + 1); }), ElementsAre(8));
  EXPECT_THAT(cuts([&](int frame) { return view(1, 4 * frame * frame); }), ElementsAre());
  EXPECT_THAT(cuts([&](int frame) {
                return cv::Mat(view(1) * (frame == 5 ? 0 : frame > 9 ? 1.5 : 1));
              }),
              ElementsAre());
  EXPECT_THAT(cuts([&](int frame) {
                cv::Mat image = view(1);
                if (frame > 5) image.colRange(0, 320).setTo(255);
                return image;
              }),
              ElementsAre());
}

}  // namespace
}  // namespace posescope::test
