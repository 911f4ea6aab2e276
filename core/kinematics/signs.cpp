#include "kinematics/signs.h"

#include <utility>

#include "kinematics/motion.h"

namespace posescope {
namespace {

constexpr double longest_gap = 0.5;  // A limb that is unseen for more seconds may have gone anywhere.

float apart(float one, float other) { return std::abs(std::remainder(one - other, 360.0F)); }

/// Returns the degrees by which the curve would step further than the limb has moved, if the bends had these signs.
double false_step(const TimedBend& before, float from, const TimedBend& after, float to) {
  constexpr double jitter = 3, unseen_speed = 120;  // Between frames, a joint may straighten and bend again.
  const double moved = std::acos(std::clamp(before.way.dot(after.way), -1.0, 1.0)) * degrees_per_radian;
  const double allowed = std::max<double>(moved, std::min(apart(from, to), apart(from, -to)));
  return std::max(0.0, apart(from, to) - allowed - jitter - unseen_speed * (after.time - before.time));
}

bool is_possible(const Bend& bend, float degrees) { return unwrapped(degrees, 0) >= -bend.most_extension; }

/// A link is one frame of an angle's curve.
struct Link {
  TimedBend bend;
  float settled;
  float* angle;  // The result goes here.

  float degrees(bool reversed) const { return reversed ? -bend.degrees : bend.degrees; }

  /// Says how badly the frame itself speaks against this sign.
  double objection(bool reversed) const {
    constexpr double decisive = 1e9, impossible = 1e3;
    if (!std::isnan(settled))
      return apart(degrees(reversed), settled) > apart(degrees(!reversed), settled) ? decisive : 0;
    if (!reversed) return 0;
    return is_possible(bend, degrees(true)) ? apart(degrees(true), degrees(false)) : impossible;
  }
};

/// Finds the signs that go against the fewest guesses and make no false step, by Viterbi's algorithm.
std::vector<float> with_best_signs(std::span<const Link> links) {
  constexpr double step_cost = 1e6;
  std::array<double, 2> costs{};
  std::vector<std::array<bool, 2>> came_from(links.size());
  for (size_t i = 0; i < links.size(); ++i) {
    const Link &link = links[i], &before = links[i > 0 ? i - 1 : 0];
    const std::array<double, 2> so_far = costs;
    for (const bool reversed : {false, true}) {
      const auto cost_from = [&](bool was) {
        return so_far.at(was ? 1 : 0) +
               step_cost * false_step(before.bend, before.degrees(was), link.bend, link.degrees(reversed));
      };
      const bool was = came_from[i].at(reversed ? 1 : 0) = cost_from(true) < cost_from(false);
      costs.at(reversed ? 1 : 0) = cost_from(was) + link.objection(reversed);
    }
  }
  std::vector<float> degrees(links.size());
  bool reversed = costs[1] < costs[0];
  for (size_t i = links.size(); i-- > 0;) {
    degrees[i] = links[i].degrees(reversed);
    reversed = came_from[i].at(reversed ? 1 : 0);
  }
  return degrees;
}

/// Counts the turns of a curve without gaps. They go on from a settled frame, or else are as most frames guess them.
void count_turns(std::span<const Link> links, std::span<float> degrees) {
  std::vector<float> offsets;
  std::optional<float> settled_offset;
  for (size_t i = 0; i < links.size(); ++i) {
    if (i > 0) degrees[i] = unwrapped(degrees[i], degrees[i - 1]);
    offsets.push_back(links[i].bend.degrees - degrees[i]);
    if (!settled_offset && !std::isnan(links[i].settled)) settled_offset = links[i].settled - degrees[i];
  }
  const float turns = std::round(settled_offset.value_or(quantile(offsets, 0.5)) / 360);
  for (float& value : degrees) value += 360 * turns;
}

void settle_curve(size_t angle, std::span<const Link> links) {
  const auto is_gap = [](const Link& a, const Link& b) { return b.bend.time - a.bend.time > longest_gap; };
  while (!links.empty()) {
    const size_t length = length_of_run(links, is_gap);
    std::vector<float> degrees = with_best_signs(links.first(length));
    count_turns(links.first(length), degrees);
    for (size_t i = 0; i < length; ++i) {
      const float bend = std::isnan(links[i].settled) ? degrees[i] : links[i].settled;
      *links[i].angle = to_tenths(angle_or_bend(angle, bend));
    }
    links = links.subspan(length);
  }
}

}  // namespace

/// Without hindsight, a wrong guess at the start of a movement can only be put right with a step. That is done if the
/// bend becomes impossible, or if the guesses stay far from it while it grows. So a held pose never flips.
void SignFilter::Held::follow(const TimedBend& next) {
  constexpr float far = 90, growth = 30;
  constexpr double patience = 0.5;
  const bool goes_on = !std::isnan(bend.degrees) && std::abs(next.time - bend.time) <= longest_gap;
  if (!goes_on || apart(next.degrees, -next.degrees) < far) agreed = next;
  const bool is_refuted =
      next.time - agreed.time >= patience && apart(next.degrees, 0) > apart(agreed.degrees, 0) + growth;
  const bool holds = goes_on && false_step(bend, bend.degrees, next, next.degrees) > 0 &&
                     is_possible(next, -next.degrees) && !is_refuted;
  if (!holds) agreed = next;
  const float degrees = unwrapped(holds ? -next.degrees : next.degrees, goes_on ? bend.degrees : next.degrees);
  bend = next;
  bend.degrees = degrees;
}

void SignFilter::apply(std::vector<Detection>& people, double time) {
  auto before = std::exchange(people_, {});
  for (Detection& person : people) {
    if (!person.id) continue;
    if (const float yaw = view_of(person).yaw; std::isfinite(yaw)) person.yaw = static_cast<int>(yaw);
    const Bends bends = bends_of(person, AngleKind::picture);
    std::array<Held, angle_count>& held = people_[*person.id] = before[*person.id];
    Angles& angles = person.measures.in_picture.emplace();
    for (size_t angle = 0; angle < angle_count; ++angle) {
      const bool is_seen = !std::isnan(bends[angle].degrees);
      if (is_seen) held[angle].follow({bends[angle], time});
      angles[angle] = is_seen ? to_tenths(angle_or_bend(angle, held[angle].bend.degrees)) : NAN;
    }
  }
}

std::vector<Angles> angles_with_hindsight(std::span<const TimedPose> track, AngleKind kind) {
  std::vector<Angles> all(track.size());
  std::array<std::vector<Link>, angle_count> curves;
  for (size_t i = 0; i < track.size(); ++i) {
    const Pose& person = *track[i].person;
    const std::optional<Angles>& known = settled_angles(person.measures, kind);
    const Bends bends = bends_of(person, kind);
    all[i].fill(NAN);
    for (size_t angle = 0; angle < angle_count; ++angle) {
      const float settled = known && is_settled(person) ? angle_or_bend(angle, (*known)[angle]) : NAN;
      if (!std::isnan(bends[angle].degrees))
        curves[angle].push_back({{bends[angle], track[i].time}, settled, &all[i][angle]});
    }
  }
  for (size_t angle = 0; angle < angle_count; ++angle) settle_curve(angle, curves[angle]);
  return all;
}

}  // namespace posescope
