#include "offline/anchors.h"

#include "poses.h"
#include "support.h"

namespace posescope::test {
namespace {

using Kind = Correction::Kind;

/// Two people stand at 100 and at 400 for 100 frames. Each has one id up to frame 50, and one from there on.
Motion two_people(std::array<int, 2> left, std::array<int, 2> right) {
  Motion motion;
  for (int frame = 0; frame < 100; ++frame) {
    const Result result{
        .frame = {.index = frame},
        .people = {with_id(pose_at({100, 200}), left[frame / 50]), with_id(pose_at({400, 200}), right[frame / 50])}};
    for (const Sample& sample : samples_of(result)) motion[sample.id].push_back(sample);
  }
  return motion;
}

std::pair<int, int> ids_of(const std::optional<Correction>& correction) {
  return {correction.value().id, correction->other.value_or(0)};
}

TEST(Anchors, ACorrectionFollowsItsPersonToAnotherId) {
  const Motion before = two_people({1, 1}, {2, 2}), after = two_people({7, 8}, {1, 1});
  EXPECT_EQ(refitted(anchored({.kind = Kind::name, .id = 1}, before), after)->id, 7);
  EXPECT_EQ(refitted(anchored({Kind::place, 1, {}, 70, "nose", 70}, before), after)->id, 8);
  EXPECT_EQ(
      refitted(anchored({.kind = Kind::scale, .scale = Scale{.metres = 2, .person = 2}}, before), after)->scale->person,
      1);
}

TEST(Anchors, AnExchangeOrMergeThatIsNoLongerNeededUndoesNothing) {
  const Motion right = two_people({5, 5}, {6, 6});
  const Correction exchange = anchored({Kind::exchange, 1, 2, 50}, two_people({1, 2}, {2, 1}));
  EXPECT_EQ(ids_of(refitted(exchange, right)), std::pair(5, 5));
  EXPECT_EQ(ids_of(refitted(exchange, two_people({6, 5}, {5, 6}))), std::pair(6, 5));
  EXPECT_EQ(ids_of(refitted(anchored({Kind::merge, 3, 1}, two_people({1, 3}, {2, 2})), right)), std::pair(5, 5));
}

TEST(Anchors, TheDeletionOfAGhostThatIsGoneTakesNobodyElse) {
  Motion after = two_people({2, 2}, {1, 1});
  after.erase(1);
  EXPECT_FALSE(refitted(anchored({Kind::remove, 2}, two_people({1, 1}, {2, 2})), after));
}

}  // namespace
}  // namespace posescope::test
