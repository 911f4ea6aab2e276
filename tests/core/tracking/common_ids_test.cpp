#include "tracking/common_ids.h"

#include "poses.h"
#include "support.h"

namespace posescope::test {
namespace {

class AcrossLanes : public testing::Test {
 protected:
  /// Takes where each of a tracker's own ids stands, and returns the common id at each place.
  std::map<int, int> see(const std::string& tracker, const std::map<int, int>& places) {
    std::vector<Detection> people;
    for (const auto& [id, x] : places) people.push_back(with_id(pose_at(cv::Point(x, 100)), id));
    std::map<int, int> common;
    for (const auto& [own, id] : ids.number(tracker, people, time, in_frame)) common[places.at(own)] = id;
    return common;
  }

  void next_frame() {
    in_frame.clear();
    time += 1 / 30.0;
  }

  CommonIds ids;
  std::vector<Detection> in_frame;
  double time = 0;
};

using Ids = std::map<int, int>;

TEST_F(AcrossLanes, ATrackerAloneKeepsItsOwnNumbers) {
  EXPECT_EQ(see("a", {{1, 100}, {2, 300}}), (Ids{{100, 1}, {300, 2}}));
  next_frame();
  EXPECT_EQ(see("a", {{1, 300}, {3, 100}}), (Ids{{100, 3}, {300, 1}}));
}

TEST_F(AcrossLanes, OnePersonHasOneIdAndTwoNeverShareOne) {
  EXPECT_EQ(see("a", {{1, 100}, {2, 300}}), (Ids{{100, 1}, {300, 2}}));
  EXPECT_EQ(see("b", {{1, 302}, {2, 500}}), (Ids{{302, 2}, {500, 3}}));
}

TEST_F(AcrossLanes, TheFirstLaneTakesTheIdOfSomeoneWhomAnotherFoundEarlier) {
  see("a", {});
  see("b", {{1, 100}, {2, 300}});
  next_frame();
  EXPECT_EQ(see("a", {{1, 300}}), (Ids{{300, 2}}));
  EXPECT_EQ(see("b", {{1, 100}, {2, 300}}), (Ids{{100, 1}, {300, 2}}));
}

TEST_F(AcrossLanes, ATrackThatSlipsOntoANeighbourTakesTheirId) {
  see("a", {{1, 100}});
  see("b", {{1, 100}, {2, 160}});
  next_frame();
  EXPECT_EQ(see("a", {{1, 160}}), (Ids{{160, 2}}));
  EXPECT_EQ(see("b", {{1, 100}, {2, 160}}), (Ids{{100, 1}, {160, 2}}));
}

}  // namespace
}  // namespace posescope::test
