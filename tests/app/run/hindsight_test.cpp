// A video file is tracked with the whole clip in view, unless --causal says otherwise.
#include "command.h"

namespace posescope::test {
namespace {

using Hindsight = Command;

TEST_F(Hindsight, SomeoneWhoComesInIsFollowedBackToTheEdge) {
  const std::vector<Json> causal = poses("demo --frames 70 --causal --no-smooth");
  const std::vector<Json> whole = poses("demo --frames 70 --no-smooth");
  const auto with_two = [](const Json& line) { return line.value("people", Json::array()).size() == 2; };
  EXPECT_LT((*std::ranges::find_if(whole, with_two))["frame"], (*std::ranges::find_if(causal, with_two))["frame"]);
  ASSERT_EQ(whole.back()["people"].size(), causal.back()["people"].size());
  for (size_t i = 0; const Json& person : causal.back()["people"]) {
    const Json& later = whole.back()["people"][i++];
    for (const char* key : {"id", "box", "score", "keypoints"})
      EXPECT_EQ(later.at(key), person.at(key)) << "the forward pass's poses stay as they are";
  }
}

// The jumper faces the camera, and from frame 68 to 73 the network mirrors him while his feet come together.
TEST_F(Hindsight, LegsStayOnTheSideOfTheirHipsWhereverTheClipEnds) {
  constexpr int left_shoulder = 11, left_knee = 25;
  for (const int frames : {70, 80}) {
    const std::vector<Json> lines = poses(fmt::format("demo --frames {} --no-smooth", frames));
    for (const Json& line : std::span(lines).last(10)) {
      const Json& joints = line["people"][0]["keypoints"];
      for (const int left : {left_shoulder, left_knee})
        EXPECT_GT(joints[left][0], joints[left + 1][0]) << "frame " << line["frame"] << " of " << frames;
    }
  }
}

TEST_F(Hindsight, CausalPosesDoNotDependOnLaterFrames) {
  const std::vector<Json> brief = poses("demo --frames 5 --causal"), longer = poses("demo --frames 12 --causal");
  for (size_t line = 1; line < brief.size(); ++line) EXPECT_EQ(brief[line]["people"], longer[line]["people"]);
  refuses("posescope run demo --causal --zero-lag -o -", "--zero-lag");
}

TEST_F(Hindsight, SomeoneWhoLeavesTheClipForSecondsComesBackUnderTheirId) {
  sh("ff -ss 3 -i \"$DEMO\" -vf \"trim=end_frame=40,crop=600:560:600:434,split[a][b];[b]reverse[c];[a][c]concat,"
     "setpts='N/30/TB+5*gte(N,40)/TB'\" -fps_mode vfr away.mkv");
  sh("posescope run away.mkv -o a.jsonl");
  EXPECT_THAT(last.err, HasSubstr("id 1: seen in 100% of frames"));
}

}  // namespace
}  // namespace posescope::test
