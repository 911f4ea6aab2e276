#include "offline/carry_over.h"

#include "offline/anchors.h"
#include "poses.h"
#include "support.h"

namespace posescope::test {
namespace {

using testing::ElementsAre;
using testing::Pair;
using People = std::vector<Detection>;

Detection standing(float x, int id, bool crossed = false) {
  Detection person = with_id(pose_at({x, 200}), id);
  if (crossed) exchange_sides(person);
  return person;
}

TrackTable table_of(const std::function<People(int)>& people_in, const std::vector<Correction>& corrections = {}) {
  TrackTable table;
  for (int frame = 0; frame < 100; ++frame) {
    const Result result{.frame = {.index = frame}, .people = people_in(frame)};
    table.add({frame, frame / 30.0, samples_of(result)});
  }
  for (const Correction& correction : corrections) table.correct(anchored(correction, table.motion()));
  return table;
}

/// The forward pass loses the person on the left for a moment, and gives them a new id. The later passes mend that.
People broken(int frame) { return {standing(100, frame < 80 ? 1 : 3), standing(400, 2)}; }
People mended(int /*frame*/) { return {standing(100, 2), standing(400, 1)}; }

TEST(CarryOver, NamesAndPlacedJointsStayWithTheirPeopleAndAMergeIsDone) {
  TrackTable settled = table_of(mended);
  const std::vector<Correction> corrections{{Correction::Kind::place, 3, {}, 90, "nose", 90, {7, 8}},
                                            {Correction::Kind::merge, 3, 1},
                                            {.kind = Correction::Kind::name, .id = 1, .name = "Ana"}};
  const CarriedOver outcome = carry_over(table_of(broken, corrections), settled);
  EXPECT_THAT(outcome.heirs, ElementsAre(Pair(1, 2), Pair(2, 1)));
  EXPECT_EQ(outcome.misfits, 0);
  EXPECT_EQ(settled.names(), (Names{{2, "Ana"}}));
  EXPECT_EQ(settled.motion().at(2)[90].body->keypoints[0].at, Point(7, 8));
  EXPECT_EQ(settled.corrections().size(), 2);
}

TEST(CarryOver, ADeletionNeverTakesTheSubjectThatItsTrackWasJoinedTo) {
  TrackTable settled = table_of(mended);
  const std::vector<Correction> corrections{{.kind = Correction::Kind::name, .id = 1, .name = "Ana"},
                                            {Correction::Kind::remove, 3},
                                            {Correction::Kind::remove, 2}};
  carry_over(table_of(broken, corrections), settled);
  ASSERT_EQ(settled.motion().size(), 1);
  EXPECT_EQ(settled.motion().at(2).size(), 80);
  EXPECT_EQ(settled.names(), (Names{{2, "Ana"}}));
}

TEST(CarryOver, SidesThatTheLaterPassesMendedAreNotExchangedAgain) {
  const auto forward = [](int frame) { return People{standing(100, 5, frame >= 20 && frame < 60)}; };
  TrackTable settled = table_of([](int frame) { return People{standing(100, 1, frame >= 30 && frame < 40)}; });
  carry_over(table_of(forward, {{Correction::Kind::exchange_sides, 5, {}, 20, "", 59}}), settled);
  for (const Sample& sample : settled.motion().at(1))
    EXPECT_EQ(sample.body->keypoints[15].at, standing(100, 1).keypoints[15].at) << sample.frame;
}

TEST(CarryOver, WorkOnSomeoneWhoWasDroppedIsCountedAndGoesToNobodyElse) {
  TrackTable settled = table_of([](int) { return People{standing(400, 1)}; });
  const std::vector<Correction> corrections{{.kind = Correction::Kind::name, .id = 1, .name = "Ana"},
                                            {Correction::Kind::remove, 3}};
  EXPECT_EQ(carry_over(table_of(broken, corrections), settled).misfits, 1);
  EXPECT_THAT(settled.corrections(), ElementsAre());
}

}  // namespace
}  // namespace posescope::test
