#include "command.h"

namespace posescope::test {
namespace {

struct PeopleSearch : Command {
  size_t people_in(const std::string& filter) {
    sh("ff -i plain.png -filter_complex '" + filter + "' scene.png");
    return poses("scene.png").at(1)["people"].size();
  }
};

TEST_F(PeopleSearch, FindsSmallPeopleAndCloseOnesButNoFurniture) {
  make_picture();  // she is 440 pixels tall in it
  EXPECT_EQ(people_in("scale=-1:350,pad=1920:1080:1300:500:gray"), 1);
  EXPECT_EQ(people_in("split[a][b];[a]scale=-1:1000,pad=1920:1080:100:40:gray[big];[b]scale=-1:380[small];[big][small]"
                      "overlay=1400:300"),
            2);
  EXPECT_EQ(people_in("crop=200:640:140:0,split[a][b];[a][b]hstack,pad=900:640:250:0:gray"), 2);
  sh("ff -i \"$DEMO\" -frames:v 1 -vf crop=1200:500:0:480 hut.png");
  EXPECT_EQ(poses("hut.png").at(1)["people"].size(), 0);
}

TEST_F(PeopleSearch, NoSkeletonLingersAfterSomeoneLeaves) {
  sh("ff -i \"$DEMO\" -vf \"select='between(n,100,103)+lt(n,4)',crop=420:560:800:434,reverse,setpts=N/30/TB\" "
     "gone.mp4");
  const auto lines = poses("gone.mp4");
  for (int frame = 0; frame < 8; ++frame) EXPECT_EQ(lines.at(frame + 1)["people"].size(), frame < 4 ? 1 : 0) << frame;
}

}  // namespace
}  // namespace posescope::test
