#include "offline/track_table.h"

#include "manikin.h"
#include "support.h"

namespace posescope::test {
namespace {

using Kind = Correction::Kind;
using testing::ElementsAre;

const auto any_pose = std::make_shared<const Pose>(posed({}));

/// A letter for each frame: which of the three people has this id in it.
std::string track_of(const TrackTable& tracks, int id) {
  std::string track(8, '.');
  if (!tracks.motion().contains(id)) return track;
  for (const Sample& sample : tracks.motion().at(id)) track[sample.frame] = static_cast<char>(sample.degrees[0]);
  return track;
}

/// Ids 1, 2 and 3 are "aaaa....", "bbbbbbbb" and "...ccccc".
TrackTable three_people() {
  TrackTable tracks({.fps = 10, .frames = 8});
  for (int frame = 0; frame < 8; ++frame) {
    AnalysedFrame analysed{frame, frame / 10.0, {}};
    for (const int id : {1, 2, 3}) {
      if ((id == 1 && frame > 3) || (id == 3 && frame < 3)) continue;
      analysed.people.push_back({id, {static_cast<float>('a' + id - 1)}, frame, analysed.time, any_pose});
    }
    tracks.add(analysed);
  }
  return tracks;
}

TEST(Corrections, MergeExchangeAndDeleteAreUndoneAndRedone) {
  TrackTable tracks = three_people();
  const auto ids_by_frame = [&] { return std::array{track_of(tracks, 1), track_of(tracks, 2), track_of(tracks, 3)}; };
  std::vector history{ids_by_frame()};
  const auto make = [&](const Correction& correction) {
    tracks.correct(correction);
    return history.emplace_back(ids_by_frame());
  };
  EXPECT_THAT(make({Kind::merge, 3, 1}), ElementsAre("aaaacccc", "bbbbbbbb", "........"));
  EXPECT_THAT(make({Kind::exchange, 1, 2, 6}), ElementsAre("aaaaccbb", "bbbbbbcc", "........"));
  EXPECT_THAT(make({Kind::remove, 2}), ElementsAre("aaaaccbb", "........", "........"));
  for (size_t step = history.size() - 1; step-- > 0;) {
    tracks.undo();
    EXPECT_EQ(ids_by_frame(), history[step]);
  }
  tracks.redo();
  EXPECT_EQ(ids_by_frame(), history[1]);
  EXPECT_THAT(make({Kind::exchange, 1, 3, 7}), ElementsAre("aaaaccc.", "bbbbbbbb", ".......c"));
  EXPECT_FALSE(tracks.can_redo());
}

TEST(Corrections, ANameGoesWithItsPerson) {
  TrackTable tracks = three_people();
  tracks.correct({.kind = Kind::name, .id = 3, .name = "Ana"});
  tracks.correct({.kind = Kind::name, .id = 2, .name = "Bo"});
  tracks.correct({Kind::merge, 3, 1});
  EXPECT_EQ(tracks.names(), (Names{{1, "Ana"}, {2, "Bo"}}));
  tracks.correct({Kind::remove, 2});
  tracks.correct({.kind = Kind::name, .id = 1});
  EXPECT_EQ(tracks.names(), Names());
}

TEST(Corrections, NeverGiveAFrameOneIdTwice) {
  Random random;
  for (int turn = 0; turn < 200; ++turn) {
    TrackTable tracks = three_people();
    for (int step = 0; step < 6; ++step) {
      const auto id = static_cast<int>(random.between(1, 3));
      const auto other = static_cast<int>((id + random.between(0, 1)) % 3 + 1);
      tracks.correct(random.between(0, 2) == 0 ? Correction{Kind::merge, id, other}
                                               : Correction{Kind::exchange, id, other, random.between(0, 7)});
    }
    for (const auto& [id, samples] : tracks.motion())
      EXPECT_EQ(std::ranges::adjacent_find(samples, {}, &Sample::frame), samples.end());
  }
}

TEST(TrackTable, GoesByTheTrueTimesAsFarAsTheyAreKnown) {
  TrackTable tracks({.fps = 10, .frames = 10});
  EXPECT_DOUBLE_EQ(tracks.length(), 0.9);
  for (int frame = 0; const double time : {0.0, 0.1, 0.5, 0.6}) tracks.add({frame++, time, {}});
  EXPECT_DOUBLE_EQ(tracks.time_of(2), 0.5);
  EXPECT_DOUBLE_EQ(tracks.time_of(5), 0.8);
  EXPECT_EQ(tracks.frame_near(0.29), 1);
  EXPECT_EQ(tracks.frame_near(0.31), 2);
  EXPECT_EQ(tracks.frame_near(0.8), 5);
  const Period range = tracks.period_of(1, 2);
  EXPECT_TRUE(!range.begun(0) && range.begun(0.1) && !range.over(0.5) && range.over(0.6));
  tracks.complete();
  EXPECT_DOUBLE_EQ(tracks.length(), 0.6);
}

TEST(TrackTable, KeepsACamerasRepetitionsWhenItsPastIsDropped) {
  TrackTable tracks;
  for (int frame = 0; frame <= 1200; ++frame) {
    // A squat takes two seconds, and the first is the deepest.
    Sample sample{1, {}, frame, frame / 30.0, any_pose};
    sample.degrees[knees] = static_cast<float>(175 - (frame < 60 ? 55 : 45) * (1 - std::cos(M_PI * sample.time)));
    tracks.add({frame, sample.time, {sample}});
    if (frame % 317 == 316) tracks.forget_before(sample.time - 5);
  }
  const RangeOfMotion range = tracks.range_of_motion(1);
  EXPECT_LT(tracks.motion().at(1).size(), 500);
  EXPECT_EQ(std::ranges::count(range.repetitions.all, true, &Repetition::finished), 20);
  EXPECT_EQ(range.repetitions.all.size(), 20);
  EXPECT_NEAR(range.extents[knees].least, 65, 0.01);
}

}  // namespace
}  // namespace posescope::test
