#include "inference/disagreement.h"

#include <numeric>

#include "poses.h"
#include "support.h"

namespace posescope::test {
namespace {

/// Adds a frame on which the second lane has its one person so many pixels aside, or not at all.
void add(Disagreement& log, int64_t frame, std::optional<float> shift, bool live = false) {
  Result first{.frame = {.index = frame, .time = static_cast<double>(frame) / 30}, .people = {pose_at({100, 100})}};
  Result own{.frame = first.frame};
  if (shift) own.people = {pose_at({100 + *shift, 100})};
  for (Result* result : {&first, &own}) {
    for (Detection& person : result->people) person.id = 1;
  }
  log.add(std::make_shared<Result>(first), std::make_shared<Result>(own), live);
}

std::vector<int64_t> worst_of(const Disagreement& log) {
  std::vector<int64_t> frames;
  for (const Disagreement::Moment& moment : log.worst()) frames.push_back(moment.frame().index);
  return frames;
}

TEST(Disagreement, KeepsTheWorstFramesOfALongClipInAnyOrder) {
  const std::map<int64_t, std::optional<float>> faults{{3, 8}, {4, 12}, {2500, std::nullopt}, {4097, 20}, {4999, 4}};
  std::vector<int64_t> frames(5000);
  std::iota(frames.begin(), frames.end(), 0);
  Random random;
  for (int order = 0; order < 2; ++order) {
    Disagreement log;
    for (const int64_t frame : frames) add(log, frame, faults.contains(frame) ? faults.at(frame) : 0.25F);
    EXPECT_THAT(worst_of(log), testing::ElementsAre(2500, 4097, 4, 3, 4999));
    EXPECT_LE(log.curve().size(), Disagreement::most_points);
    EXPECT_TRUE(std::ranges::is_sorted(log.curve(), {}, &Disagreement::Point::frame));
    EXPECT_EQ(std::ranges::max(log.curve(), {}, &Disagreement::Point::distance).frame, 4097)
        << "no peak is averaged away";
    EXPECT_EQ(std::ranges::count(log.curve(), true, &Disagreement::Point::people_differ), 1);
    std::ranges::shuffle(frames, random.generator);
  }
}

TEST(Disagreement, AFrameThatComesAgainCountsOnceAtItsWorst) {
  Disagreement log;
  for (const float shift : {2.0F, 9.0F, 1.0F}) add(log, 7, shift);
  add(log, 8, 0);
  EXPECT_THAT(worst_of(log), testing::ElementsAre(7));
  EXPECT_NEAR(log.worst()[0].agreement.distance.value(), 9, 1e-3);
  EXPECT_NEAR(log.curve().at(0).distance.value(), 9, 1e-3);
}

TEST(Disagreement, ForgetsACamerasOldFramesAndThoseBeforeAReconnection) {
  Disagreement log;
  for (int64_t frame = 0; frame < 2000; ++frame) add(log, frame, frame == 10 ? 50 : frame == 1500 ? 5 : 0, true);
  EXPECT_THAT(worst_of(log), testing::ElementsAre(1500));
  EXPECT_GE(log.curve().front().time, 1999.0 / 30 - Disagreement::live_seconds);
  add(log, 0, 0, true);
  EXPECT_THAT(log.worst(), testing::IsEmpty());
  EXPECT_THAT(log.curve(), testing::SizeIs(1));
}

}  // namespace
}  // namespace posescope::test
