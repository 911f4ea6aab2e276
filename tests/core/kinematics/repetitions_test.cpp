#include "kinematics/repetitions.h"

#include <numbers>

#include "support.h"

namespace posescope::test {
namespace {

/// Straight at each whole number of turns, and bent by `depth` halfway between.
double bending(double turns, double depth) { return 175 - depth * (1 - std::cos(2 * std::numbers::pi * turns)) / 2; }

std::vector<Sample> samples_of(double seconds, double fps, const std::function<void(double, Angles&)>& pose) {
  std::vector<Sample> samples;
  for (int frame = 0; frame <= seconds * fps; ++frame) {
    Sample& sample = samples.emplace_back(Sample{.id = 1, .frame = frame, .time = frame / fps});
    sample.degrees.fill(NAN);
    pose(sample.time, sample.degrees);
  }
  return samples;
}

std::vector<Repetition> of_the_knee(double seconds, const std::function<double(double)>& knee, double fps = 30) {
  return repetitions_of(
             samples_of(seconds, fps, [&](double time, Angles& now) { now[knees] = static_cast<float>(knee(time)); }))
      .all;
}

TEST(Repetitions, AreCountedAtAnyPaceDepthAndFrameRate) {
  Random random;
  for (int turn = 0; turn < 200; ++turn) {
    const auto count = static_cast<double>(random.between(1, 12)), depth = static_cast<double>(random.between(45, 130)),
               each = static_cast<double>(random.between(7, 60)) / 10,
               fps = static_cast<double>(random.between(15, 120));
    std::normal_distribution<double> jitter(0, 1.5);
    const auto found = of_the_knee(
        count * each + 1,
        [&](double time) { return bending(std::min(time / each, count), depth) + jitter(random.generator); }, fps);
    ASSERT_EQ(found.size(), count) << depth << "° every " << each << " s, at " << fps;
    for (double number = 0; const Repetition& one : found) {
      EXPECT_TRUE(one.finished);
      EXPECT_NEAR(one.effort.time / each, number + 0.5, 0.2);
      EXPECT_NEAR(one.start.time / each, number + 0.1, 0.2);
      EXPECT_NEAR(one.end.time / each, ++number - 0.1, 0.2);
    }
  }
}

TEST(Repetitions, OneThatTheClipCutsShortIsUnfinished) {
  for (const double turns : {2.4, 2.5, 2.75}) {
    const auto found = of_the_knee(2 * turns, [](double time) { return bending(time / 2, 90); });
    ASSERT_EQ(found.size(), 3) << turns;
    EXPECT_TRUE(found[1].finished);
    EXPECT_FALSE(found[2].finished) << turns;
  }
}

TEST(Repetitions, OneThatBeganBeforeTheClipIsUnfinished) {
  for (const double begun : {0.25, 0.5, 0.6}) {
    const auto found = of_the_knee(2 * (3 - begun), [&](double time) { return bending(time / 2 + begun, 90); });
    ASSERT_EQ(found.size(), 3) << begun;
    EXPECT_TRUE(!found[0].finished && found[1].finished && found[2].finished) << begun;
  }
}

TEST(Repetitions, MarkTheEffortOfAJointThatRestsBent) {
  // A press takes the last second of every four.
  const auto found =
      of_the_knee(15, [](double time) { return 265 - bending(std::max(0.0, std::fmod(time, 4) - 3), 85); });
  ASSERT_EQ(found.size(), 3);
  EXPECT_NEAR(found[1].effort.time, 7.5, 0.05);
  EXPECT_NEAR(found[1].extreme, 175, 0.1);
}

TEST(Repetitions, OfAnotherExerciseAreNotCountedIn) {
  // The knee bends three times upright, and then twice lying down.
  const auto samples = samples_of(10, 30, [](double time, Angles& now) {
    now[knees] = static_cast<float>(bending(time / 2, 90));
    now[trunk_lean] = time < 6 ? 0 : 90;
  });
  const auto found = repetitions_of(samples).all;
  ASSERT_EQ(found.size(), 3);
  EXPECT_LT(found.back().end.time, 6);
}

TEST(Repetitions, SwayingBlipsAndWobblesAreNone) {
  EXPECT_THAT(of_the_knee(20, [](double time) { return bending(time / 2, 20); }), testing::IsEmpty());
  EXPECT_THAT(of_the_knee(5, [](double time) { return std::lround(30 * time) % 40 == 20 ? 80 : 175; }),
              testing::IsEmpty());
  const auto with_a_bounce = [](double time) {
    const double into = std::fmod(time, 4) - 2;
    return bending(time / 4, 110) + 45 * std::exp(-into * into * 20);
  };
  EXPECT_EQ(of_the_knee(12, with_a_bounce).size(), 3);
  EXPECT_THAT(repetitions_of({}).all, testing::IsEmpty());
}

TEST(Repetitions, DoNotSpanTheTimeInWhichAJointIsUnseen) {
  const auto found = of_the_knee(10, [](double time) { return time > 3 && time < 7 ? NAN : bending(time / 2, 90); });
  ASSERT_EQ(found.size(), 4);
  EXPECT_TRUE(found[0].finished && !found[1].finished && !found[2].finished && found[3].finished);
  EXPECT_LE(found[1].end.time, 3);
  EXPECT_GE(found[2].start.time, 7);
}

TEST(Repetitions, AreOfTheJointThatDoesTheWork) {
  const auto counted = [](double knee_depth) {
    return repetitions_of(samples_of(6, 30,
                                     [&](double time, Angles& now) {
                                       now[knees + 1] = static_cast<float>(bending(time / 2, knee_depth));
                                       now[elbows] = static_cast<float>(bending(time / 2, 120));
                                     }))
        .angle;
  };
  EXPECT_EQ(angle_name(counted(80)), "right_knee");
  EXPECT_EQ(angle_name(counted(10)), "left_elbow");
}

}  // namespace
}  // namespace posescope::test
