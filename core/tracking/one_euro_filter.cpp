#include "tracking/one_euro_filter.h"

#include <algorithm>
#include <functional>
#include <numbers>

namespace posescope {
namespace {

/// Speeds are in body sizes a second, or in 3D, metres a second.
struct Tuning {
  float least_cutoff_hz, hz_per_speed, speed_cutoff_hz;

  float cutoff_hz(float speed) const { return least_cutoff_hz + hz_per_speed * std::abs(speed); }
};

constexpr Tuning live{0.5F, 30, 1};  // In steady motion, a joint trails by size / (2π × 30), which is half a percent.
constexpr Tuning both_ways{1, 80, 4};  // Two passes smooth more.
constexpr float score_cutoff_hz = 2,
                score_slack = 0.08F;  // These outlast and cover the flicker of a still joint's score.
constexpr double longest_pause = 1;   // After a gap of so many seconds, the past says nothing.

float weight_of_new(float cutoff_hz, float seconds) {
  return 1 / (1 + 1 / (2 * std::numbers::pi_v<float> * cutoff_hz * seconds));
}

float body_size(const Detection& person) { return std::max(1.0F, (person.box.width + person.box.height) / 2); }

bool is_number(const Keypoint& k) { return std::isfinite(k.at.x + k.at.y + k.score); }

/// The shown score moves only when the mean pulls it, which is hysteresis at every threshold. There is no slack at 0
/// and 1.
float dragged(float shown, float mean) {
  const float slack = std::clamp(std::min(mean, 1 - mean), 0.0F, score_slack);
  return std::clamp(shown, mean - slack, mean + slack);
}

using Values = std::vector<float>;

/// `cutoff(i)` holds between values i - 1 and i. Both orders of the two passes are averaged, so time has no direction.
Values filtered(const Values& values, std::span<const TimedPose> run, const std::function<float(size_t)>& cutoff) {
  Values weights(values.size()), one = values, other = values;
  for (size_t i = 1; i < values.size(); ++i)
    weights[i] = weight_of_new(cutoff(i), static_cast<float>(run[i].time - run[i - 1].time));
  const auto forwards = [&](Values& x) {
    for (size_t i = 1; i < x.size(); ++i) x[i] = std::lerp(x[i - 1], x[i], weights[i]);
  };
  const auto backwards = [&](Values& x) {
    for (size_t i = x.size() - 1; i > 0; --i) x[i - 1] = std::lerp(x[i], x[i - 1], weights[i]);
  };
  forwards(one);
  backwards(one);
  backwards(other);
  forwards(other);
  std::ranges::transform(one, other, one.begin(), [](float a, float b) { return (a + b) / 2; });
  return one;
}

constexpr auto steady = [](float hz) { return [hz](size_t) { return hz; }; };

/// Smooths one coordinate, whose speed counts in units of `size`.
void smooth_axis(std::span<const TimedPose> run, const std::function<float&(Detection&)>& coordinate,
                 float (*size)(const Detection&)) {
  Values values(run.size()), speeds(run.size());
  for (size_t i = 0; i < run.size(); ++i) values[i] = coordinate(*run[i].person);
  for (size_t i = 1; i < run.size(); ++i)
    speeds[i] = (values[i] - values[i - 1]) / static_cast<float>(run[i].time - run[i - 1].time) / size(*run[i].person);
  speeds[0] = speeds[1];
  // Shaking cancels in the first mean. The second keeps the cutoff up through the instant at which a limb turns back.
  speeds = filtered(speeds, run, steady(both_ways.speed_cutoff_hz));
  for (float& speed : speeds) speed = std::abs(speed);
  speeds = filtered(speeds, run, steady(both_ways.speed_cutoff_hz));
  values = filtered(values, run, [&](size_t i) { return both_ways.cutoff_hz(speeds[i]); });
  for (size_t i = 0; i < run.size(); ++i) coordinate(*run[i].person) = values[i];
}

/// Smooths one joint, through frames in which it is a number.
void smooth_joint(std::span<const TimedPose> run, size_t joint) {
  const auto keypoint = [&](size_t i) -> Keypoint& { return run[i].person->keypoints[joint]; };
  for (const auto axis : {&Point::x, &Point::y})
    smooth_axis(
        run, [&](Detection& person) -> float& { return person.keypoints[joint].at.*axis; }, body_size);
  for (const auto axis : {&cv::Point3f::x, &cv::Point3f::y, &cv::Point3f::z}) {
    if (run[0].person->world.empty()) break;
    smooth_axis(
        run, [&](Detection& person) -> float& { return person.world[joint].*axis; },
        [](const Detection&) { return 1.0F; });
  }
  Values values(run.size());
  for (size_t i = 0; i < run.size(); ++i) values[i] = keypoint(i).score;
  values = filtered(values, run, steady(score_cutoff_hz));
  float shown = values[0];
  for (size_t i = 0; i < run.size(); ++i) {
    shown = dragged(shown, values[i]);
    if (keypoint(i).score != 0) keypoint(i).score = shown;
  }
}

}  // namespace

void OneEuroFilter::smooth_world(Points& points, std::vector<WorldJoint>& joints, float seconds) {
  joints.resize(points.size(), {.value = cv::Vec3f::all(NAN)});
  for (size_t i = 0; i < points.size(); ++i) {
    WorldJoint& joint = joints[i];
    const cv::Vec3f at = points[i];
    if (!std::isfinite(at.dot(joint.value))) {
      joint = {at, at, {}};
      continue;
    }
    joint.speed += ((at - joint.measured) / seconds - joint.speed) * weight_of_new(live.speed_cutoff_hz, seconds);
    joint.measured = at;
    for (int axis = 0; axis < 3; ++axis)
      joint.value[axis] =
          std::lerp(joint.value[axis], at[axis], weight_of_new(live.cutoff_hz(joint.speed[axis]), seconds));
    points[i] = joint.value;
  }
}

void OneEuroFilter::apply(std::vector<Detection>& people, double time, cv::Size frame) {
  const auto seconds = static_cast<float>(time - time_);
  std::map<int, std::vector<Joint>> before;
  if (seconds > 0 && seconds < longest_pause) before.swap(people_);
  people_.clear();
  std::erase_if(worlds_, [&](const auto& entry) { return before.empty() || !has_id(people, entry.first); });
  time_ = time;

  for (Detection& person : people) {
    if (person.unsmoothed.empty()) person.unsmoothed = person.keypoints;
    std::vector<Joint>& joints = people_[person.id.value()] = std::move(before[person.id.value()]);
    joints.resize(person.keypoints.size(), {.mean_score = NAN});
    const float size = body_size(person);
    for (size_t i = 0; i < joints.size(); ++i) {
      Joint& joint = joints[i];
      Point& at = person.keypoints[i].at;
      float& score = person.keypoints[i].score;
      // A joint that is no number, or was none a frame ago, starts anew.
      if (!is_number({at, score}) || !is_number({joint.value, joint.mean_score})) {
        joint = {at, at, {}, score, score};
        continue;
      }
      joint.speed +=
          ((at - joint.measured) / (seconds * size) - joint.speed) * weight_of_new(live.speed_cutoff_hz, seconds);
      joint.measured = at;
      for (const auto axis : {&Point::x, &Point::y}) {
        // The smoothed speed passes through zero after a limb has turned back, when it would hold a moving joint.
        const float speed = std::abs(joint.speed.*axis);
        float& pace = joint.pace.*axis;
        pace = std::max(speed, std::lerp(pace, speed, weight_of_new(live.speed_cutoff_hz, seconds)));
        joint.value.*axis += (at.*axis - joint.value.*axis) * weight_of_new(live.cutoff_hz(pace), seconds);
      }
      // At the frame's edge a joint is hidden at once, and comes back slowly.
      const bool outside = !inside(at, frame) || !inside(joint.value, frame);
      joint.mean_score = outside ? 0 : std::lerp(joint.mean_score, score, weight_of_new(score_cutoff_hz, seconds));
      score = joint.shown_score = dragged(joint.shown_score, joint.mean_score);
      at = joint.value;
    }
    person.box = box_around(person.keypoints);
    if (!person.world.empty()) smooth_world(person.world, worlds_[person.id.value()], seconds);
  }
}

void smooth_both_ways(std::span<const TimedPose> poses) {
  for (size_t joint = 0; !poses.empty() && joint < poses[0].person->keypoints.size(); ++joint) {
    const auto breaks = [&](const TimedPose& a, const TimedPose& b) {
      return !(b.time > a.time && b.time - a.time < longest_pause) || !is_number(a.person->keypoints[joint]) ||
             !is_number(b.person->keypoints[joint]);
    };
    for (auto rest = poses; !rest.empty();) {
      const size_t length = std::min<size_t>(std::ranges::adjacent_find(rest, breaks) - rest.begin() + 1, rest.size());
      if (length > 2) smooth_joint(rest.first(length), joint);
      rest = rest.subspan(length);
    }
  }
  for (const TimedPose& timed : poses) hide_outside(*timed.person, timed.frame);
}

}  // namespace posescope
