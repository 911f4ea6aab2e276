#include "fitting/measure.h"

#include "kinematics/range_of_motion.h"
#include "manikin.h"
#include "offline/track_table.h"
#include "support.h"

namespace posescope::test {
namespace {

float squat_at(float time) { return 50 * (1 - std::cos(3 * time)); }

/// As with a real network, only every sixth frame has hints, and they fall short by a third.
Clip squats_seen_at(float yaw) {
  Clip clip(90, [&](float time) {
    return Posture{.hip = squat_at(time), .knee = squat_at(time), .lean = squat_at(time) / 3, .yaw = yaw};
  });
  for (size_t frame = 0; frame < clip.people.size(); ++frame) {
    for (Keypoint& joint : clip.people[frame].keypoints) joint.hint *= frame % 6 == 0 ? 0.67F : NAN;
  }
  return clip;
}

Clip with_angles(Clip clip) {
  measure_track(clip.track());
  return clip;
}

void expect_the_squats(const Clip& clip, float tolerance) {
  for (const Sample& sample : clip.samples()) {
    ASSERT_EQ(angle_kind(*sample.body), AngleKind::space);
    ASSERT_NEAR(sample.degrees[trunk_lean], squat_at(static_cast<float>(sample.time)) / 3, tolerance) << sample.time;
    for (const size_t angle : {hips + 0, hips + 1, knees + 0, knees + 1})
      ASSERT_NEAR(sample.degrees[angle], 180 - squat_at(static_cast<float>(sample.time)), tolerance)
          << angle << " at " << sample.time;
  }
}

TEST(Fit, GivesTheSameKneesAndHipsFromEveryCamera) {
  for (const float yaw : {30.0F, 45.0F, 60.0F, -45.0F, 135.0F}) expect_the_squats(with_angles(squats_seen_at(yaw)), 8);
  expect_the_squats(with_angles(squats_seen_at(90)), 0.5);
}

TEST(Fit, ALimbThatIsNearlySideOnKeepsThePicturesAngle) {
  const std::vector<Sample> flat = squats_seen_at(-85).samples(), fitted = with_angles(squats_seen_at(-85)).samples();
  for (size_t frame = 0; frame < flat.size(); ++frame) {
    for (const size_t angle : {hips + 0, hips + 1, knees + 0, knees + 1})
      ASSERT_NEAR(fitted[frame].degrees[angle], flat[frame].degrees[angle], 0.5) << angle << " in " << frame;
  }
}

TEST(Fit, ABendStaysABendOnceTheSidesAreExchanged) {
  Clip clip = squats_seen_at(45);
  for (Detection& person : clip.people) exchange_sides(person);
  expect_the_squats(with_angles(clip), 8);
}

TEST(Fit, MarksWhatItCannotPinDown) {
  const RangeOfMotion oblique = range_of_motion(with_angles(squats_seen_at(45)).samples());
  EXPECT_FALSE(oblique.is_oblique(knees) || oblique.is_oblique(hips));
  EXPECT_TRUE(oblique.is_oblique(elbows));
  EXPECT_TRUE(range_of_motion(with_angles(squats_seen_at(0)).samples()).is_oblique(knees));
}

TEST(Fit, NeedsHints) {
  Clip clip = squats_seen_at(45);
  for (Detection& person : clip.people) {
    for (Keypoint& joint : person.keypoints) joint.hint = NAN;
  }
  for (const Pose& person : with_angles(clip).people) EXPECT_EQ(angle_kind(person), AngleKind::picture);
}

TEST(Fit, ASpoiltFrameSpoilsNoOtherThatIsFarFromIt) {
  const std::vector<Sample> clean = with_angles(squats_seen_at(45)).samples();
  Random random;
  for (const float bad : {NAN, INFINITY, 0.0F, 1e30F}) {
    for (const int joints : {1, 3, 40}) {
      Clip clip = squats_seen_at(45);
      std::vector<Keypoint>& keypoints = clip.people[45].keypoints;
      for (int i = 0; i < joints; ++i) keypoints[random.between(0, std::ssize(keypoints) - 1)].at = {bad, bad};
      const std::vector<Sample> spoilt = with_angles(clip).samples();
      for (const int frame : {0, 20, 70, 89})
        EXPECT_NEAR(spoilt[frame].degrees[knees], clean[frame].degrees[knees], 1) << bad << " " << joints;
    }
  }
}

TEST(Fit, FollowsACorrectionAndItsUndoing) {
  Clip clip = squats_seen_at(45);
  Point& knee = clip.people[30].keypoints[clip.people[30].skeleton->find(Joint::left_knee)].at;
  const Point right = std::exchange(knee, knee + Point(-70, 60));
  TrackTable table;
  for (const Sample& sample : with_angles(clip).samples()) table.add({sample.frame, sample.time, {sample}});
  const auto knee_at = [&](int frame) { return table.motion().at(1)[frame].degrees[knees]; };
  const std::vector<Sample> clean = with_angles(squats_seen_at(45)).samples();
  const float wrong = knee_at(30), far_off = knee_at(60);
  ASSERT_GT(std::abs(wrong - clean[30].degrees[knees]), 20);

  table.correct(
      {.kind = Correction::Kind::place, .id = 1, .frame = 30, .name = "left_knee", .last_frame = 30, .at = right});
  for (int frame = 25; frame <= 35; ++frame) EXPECT_NEAR(knee_at(frame), clean[frame].degrees[knees], 1) << frame;
  EXPECT_EQ(knee_at(60), far_off);
  const Clip saved = with_angles(clip);
  for (const int frame : {29, 30, 60}) {
    const Result result{.frame = {.index = frame, .time = frame / 30.0}, .people = {saved.people[frame]}};
    EXPECT_EQ(angles_of(table.excerpt().of(std::vector{result})[0].people[0])[knees], knee_at(frame));
  }
  table.undo();
  EXPECT_EQ(knee_at(30), wrong);
}

}  // namespace
}  // namespace posescope::test
