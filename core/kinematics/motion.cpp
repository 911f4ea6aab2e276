#include "kinematics/motion.h"

#include <algorithm>

namespace posescope {
namespace {

constexpr float least_swing = 30;  // Swaying, and a network's jitter, stay well under this many degrees.
constexpr float at_rest = 0.1F;    // A joint is at rest within this share of its swing.
constexpr double longest_unseen = 1, shortest_effort = 0.1, settling = 0.3;  // These are in seconds.

/// A bend is how far a joint is from rest. An arm rests hanging, and the other joints straight.
struct Bend {
  float degrees;
  const AngleSample* sample;
};

struct Swing {
  float size;
  Repetition repetition;
};

/// Returns the stretches in which the joint is seen with no long gap.
std::vector<std::vector<Bend>> stretches_of(std::span<const AngleSample> samples, size_t angle) {
  std::vector<std::vector<Bend>> stretches;
  const AngleSample* last = nullptr;
  for (const AngleSample& sample : samples) {
    const float degrees = sample.degrees[angle];
    if (std::isnan(degrees)) continue;
    if (last == nullptr || (sample.frame > last->frame + 1 && sample.time > last->time + longest_unseen))
      stretches.emplace_back();
    stretches.back().push_back({angle / 2 == shoulders / 2 ? degrees : 180 - degrees, &sample});
    last = &sample;
  }
  return stretches;
}

/// Returns valleys and peaks by turns, from a valley, each at least `swing` from the one before.
std::vector<size_t> turning_points(const std::vector<Bend>& bends, float swing) {
  std::vector<size_t> turns{0};
  for (size_t i = 1; i < bends.size(); ++i) {
    const float towards_peak = turns.size() % 2 == 0 ? 1 : -1;
    const float onwards = towards_peak * (bends[i].degrees - bends[turns.back()].degrees);
    if (onwards > 0) turns.back() = i;
    if (onwards <= -swing) turns.push_back(i);
  }
  return turns;
}

/// Measures the swing around a peak. Returns nothing for a blip, such as legs that a network exchanges for a frame.
std::optional<Swing> swing_at(const std::vector<Bend>& bends, size_t before, size_t peak, std::optional<size_t> after) {
  const float top = bends[peak].degrees, size = top - bends[before].degrees;
  const size_t last = after.value_or(bends.size() - 1);
  const auto around_peak = [&](float level_before, float level_after) {
    size_t from = peak, to = peak;
    while (from > before && bends[from].degrees > level_before) --from;
    while (to < last && bends[to].degrees > level_after) ++to;
    return std::pair(from, to);
  };
  const auto time = [&](size_t i) { return bends[i].sample->time; };
  const auto [rising, falling] = around_peak(top - size / 2, top - size / 2);
  if (falling - rising < 3 || time(falling) - time(rising) < shortest_effort) return std::nullopt;

  const float rest = bends[before].degrees + at_rest * size;
  const bool finished = after && (bends[last].degrees <= rest || time(bends.size() - 1) > time(last) + settling);
  const auto [start, end] = around_peak(rest, bends[last].degrees + at_rest * (top - bends[last].degrees));
  return Swing{size,
               {*bends[start].sample, *bends[peak].sample, *bends[finished ? end : bends.size() - 1].sample, finished}};
}

std::vector<Swing> swings_of(const std::vector<std::vector<Bend>>& stretches, float least) {
  std::vector<Swing> swings;
  for (const std::vector<Bend>& bends : stretches) {
    const std::vector<size_t> turns = turning_points(bends, least);
    for (size_t i = 1; i < turns.size(); i += 2) {
      const auto after = i + 1 < turns.size() ? std::optional(turns[i + 1]) : std::nullopt;
      if (const auto swing = swing_at(bends, turns[i - 1], turns[i], after)) swings.push_back(*swing);
    }
  }
  return swings;
}

/// A first pass gives the size of this person's swings. Anything under half of that is a wobble on the way.
std::vector<Swing> swings_of(std::span<const AngleSample> samples, size_t angle) {
  const auto stretches = stretches_of(samples, angle);
  std::vector<Swing> all = swings_of(stretches, least_swing);
  if (all.empty()) return all;
  std::ranges::sort(all, {}, &Swing::size);
  return swings_of(stretches, std::max(least_swing, all[all.size() * 3 / 4].size / 2));
}

}  // namespace

std::optional<int> seen_longest(const Motion& motion) {
  const auto longest = std::ranges::max_element(motion, {}, [](const auto& track) { return track.second.size(); });
  if (longest == motion.end()) return std::nullopt;
  return longest->first;
}

std::span<const AngleSample> samples_between(std::span<const AngleSample> samples, double start, double end) {
  const auto first = std::ranges::lower_bound(samples, start, {}, &AngleSample::time);
  return {first, std::ranges::lower_bound(first, samples.end(), end, {}, &AngleSample::time)};
}

RangeOfMotion range_of_motion(std::span<const AngleSample> samples) {
  RangeOfMotion range;
  for (const AngleSample& sample : samples) {
    for (size_t angle = 0; angle < angle_count; ++angle) range.extents[angle].add(sample.degrees[angle]);
  }

  std::array<std::vector<Swing>, ankles> swings;
  std::array<float, ankles> travel{};
  for (size_t angle = 0; angle < swings.size(); ++angle) {
    swings[angle] = swings_of(samples, angle);
    for (const Swing& swing : swings[angle]) travel[angle] += swing.size;
  }
  // Arms swing widely to balance a squat, so a joint that carries more weight wins even if it travels less.
  const float enough = 0.4F * std::ranges::max(travel);
  for (const size_t left : {knees, hips, shoulders, elbows}) {
    const size_t angle = travel[left + 1] > travel[left] ? left + 1 : left;
    if (travel[angle] == 0 || travel[angle] < enough) continue;
    range.counted = angle;
    for (const Swing& swing : swings[angle]) range.repetitions.push_back(swing.repetition);
    break;
  }
  return range;
}

}  // namespace posescope
