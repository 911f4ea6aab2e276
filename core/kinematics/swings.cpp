#include "kinematics/swings.h"

#include <algorithm>

namespace posescope {
namespace {

constexpr float least_swing = 30;   // Swaying, and a network's jitter, stay well under this many degrees.
constexpr float at_rest = 0.1F;     // A joint is at rest within this share of its swing.
constexpr float near_rest = 0.15F;  // A clip that ends within this share of the rest has not cut the swing short.
constexpr double longest_unseen = 1, shortest_effort = 0.1, settling = 0.3, longest_blip = 0.04;  // These are seconds.

/// A departure is how far a joint is from rest.
struct Departure {
  float degrees;
  float measured;  // This still has the blips that `degrees` is rid of.
  const Sample* sample;

  double time() const { return sample->time; }
};

/// In a stretch, the joint is seen with no long gap.
using Stretch = std::vector<Departure>;

/// A running median takes out a bad frame, such as one in which a network exchanges the legs.
void remove_blips(Stretch& bends) {
  constexpr size_t most_reach = 5;
  for (size_t i = 1; i + 1 < bends.size(); ++i) {
    size_t reach = 1;
    while (reach < std::min({most_reach, i, bends.size() - 1 - i}) &&
           bends[i + reach + 1].time() <= bends[i].time() + longest_blip)
      ++reach;
    std::vector<float> around;
    for (size_t other = i - reach; other <= i + reach; ++other) around.push_back(bends[other].measured);
    bends[i].degrees = quantile(std::move(around), 0.5);
  }
  // A first or last frame has neighbours on one side only. It may carry their trend on, but not leap away from it.
  const auto limit_end = [](Departure& end, const Departure& next, const Departure& beyond) {
    const float step = std::abs(next.degrees - beyond.degrees) + least_swing / 3;
    end.degrees = std::clamp(end.degrees, next.degrees - step, next.degrees + step);
  };
  if (bends.size() < 3) return;
  limit_end(bends[0], bends[1], bends[2]);
  limit_end(bends.back(), bends[bends.size() - 2], bends[bends.size() - 3]);
}

std::vector<Stretch> stretches_of(std::span<const Sample> samples, size_t angle) {
  std::vector<Stretch> stretches;
  const Sample* last = nullptr;
  for (const Sample& sample : samples) {
    const float degrees = sample.degrees[angle];
    if (std::isnan(degrees)) continue;
    if (last == nullptr || (sample.frame > last->frame + 1 && sample.time > last->time + longest_unseen))
      stretches.emplace_back();
    const float bend = as_flexion(angle, degrees);
    stretches.back().push_back({bend, bend, &sample});
    last = &sample;
  }
  std::ranges::for_each(stretches, remove_blips);
  return stretches;
}

/// Most efforts bend a joint or raise an arm. A press or a bridge straightens it instead, which shows in that the
/// person begins, ends and lingers with it bent.
bool rests_bent(const std::vector<Stretch>& stretches, size_t angle) {
  std::vector<float> all;
  for (const Stretch& bends : stretches) std::ranges::transform(bends, std::back_inserter(all), &Departure::degrees);
  if (all.empty()) return false;
  const float low = quantile(all, 0.02), third = (quantile(all, 0.98) - low) / 3;
  const auto is_bent = [&](float bend) { return bend > low + 2 * third; };
  const auto is_straight = [&](float bend) { return bend < low + third; };
  if (!is_bent(all.front()) || !is_bent(all.back())) return false;
  // An elbow that straightens overhead needs no more proof, since a pull-up would begin and end that way.
  constexpr float overhead = 120;
  const auto is_pressed_up = [&](const Departure& bend) {
    return pair_of(angle) == elbows && is_straight(bend.degrees) &&
           bend.sample->degrees[angle - elbows + shoulders] > overhead;
  };
  int64_t pressed_up = 0;
  for (const Stretch& bends : stretches) pressed_up += std::ranges::count_if(bends, is_pressed_up);
  const int64_t straight = std::ranges::count_if(all, is_straight);
  return 2 * pressed_up > straight || std::ranges::count_if(all, is_bent) > 2 * straight;
}

/// Holds places in a stretch. A peak at either end of it lacks that valley.
struct Peak {
  std::optional<size_t> before;
  size_t top;
  std::optional<size_t> after{};
};

/// Returns the peaks that stand at least `swing` over their valleys.
std::vector<Peak> peaks_of(const Stretch& bends, float swing) {
  std::vector<Peak> peaks;
  size_t lowest = 0;
  bool rising = false;
  size_t highest = 0;
  for (size_t i = 0; i < bends.size(); ++i) {
    const float degrees = bends[i].degrees;
    if (peaks.empty()) {
      if (degrees > bends[highest].degrees) highest = i;
      if (degrees <= bends[highest].degrees - swing) peaks.push_back({std::nullopt, highest});
    }
    if (!rising && degrees < bends[lowest].degrees) lowest = i;
    if (!rising && degrees >= bends[lowest].degrees + swing) {
      peaks.push_back({lowest, i});
      rising = true;
    }
    if (rising && degrees > bends[peaks.back().top].degrees) peaks.back().top = i;
    if (rising && degrees <= bends[peaks.back().top].degrees - swing) {
      lowest = i;
      rising = false;
    }
    if (!rising && !peaks.empty()) peaks.back().after = lowest;
  }
  return peaks;
}

/// Measures the swing around a peak. Returns nothing for one too brief to be an effort.
std::optional<Swing> swing_at(const Stretch& bends, const Peak& peak) {
  const size_t first = peak.before.value_or(0), last = peak.after.value_or(bends.size() - 1);
  const float top = bends[peak.top].degrees, rise = top - bends[first].degrees, fall = top - bends[last].degrees;
  const auto around_peak = [&](float share) {
    size_t from = peak.top, to = peak.top;
    while (from > first && bends[from].degrees > top - share * rise) --from;
    while (to < last && bends[to].degrees > top - share * fall) ++to;
    return std::pair(peak.before ? from : first, peak.after ? to : last);
  };
  const auto [rising, falling] = around_peak(0.5F);
  if (falling - rising < 2 || bends[falling].time() - bends[rising].time() < shortest_effort) return std::nullopt;

  // A valley at the edge of what is seen is a true rest only if it is about as deep as the other.
  const bool begun =
      peak.before && (rise >= (1 - near_rest) * fall || bends[first].time() > bends[0].time() + settling);
  const bool ended =
      peak.after && (fall >= (1 - near_rest) * rise || bends.back().time() > bends[last].time() + settling);
  auto [start, end] = around_peak(1 - at_rest);
  if (!begun) start = 0;
  if (!ended) end = bends.size() - 1;

  float travelled = 0;
  for (size_t i = start; i < end; ++i) travelled += std::abs(bends[i + 1].measured - bends[i].measured);
  const float direct = 2 * top - bends[start].degrees - bends[end].degrees;
  // The median flattens the very top, so the turn is the furthest of the frames there that are no blips.
  size_t turn = peak.top;
  for (size_t i = rising; i <= falling; ++i) {
    const bool is_blip = bends[i].measured > bends[i].degrees + least_swing / 3;
    if (!is_blip && bends[i].measured > bends[turn].measured) turn = i;
  }
  const auto [reached, left] = around_peak(near_rest);
  const size_t effort = begun && ended ? (reached + left) / 2 : turn;
  return Swing{
      {bends[start].sample, bends[end].sample + 1}, bends[turn].sample, bends[effort].sample, std::max(rise, fall),
      std::min(1.0F, direct / travelled),           begun && ended};
}

std::vector<Swing> swings_over(const std::vector<Stretch>& stretches, float least) {
  std::vector<Swing> swings;
  for (const Stretch& bends : stretches) {
    for (const Peak& peak : peaks_of(bends, least)) {
      if (const auto swing = swing_at(bends, peak)) swings.push_back(*swing);
    }
  }
  return swings;
}

}  // namespace

std::vector<Swing> swings_of(std::span<const Sample> samples, size_t angle) {
  std::vector<Stretch> stretches = stretches_of(samples, angle);
  if (rests_bent(stretches, angle)) {
    for (Stretch& bends : stretches) {
      for (Departure& bend : bends) bend = {-bend.degrees, -bend.measured, bend.sample};
    }
  }
  // A first pass gives the size of this person's swings. Anything under half of that is a wobble on the way.
  std::vector<float> sizes;
  for (const Swing& swing : swings_over(stretches, least_swing)) sizes.push_back(swing.size);
  if (sizes.empty()) return {};
  return swings_over(stretches, std::max(least_swing, quantile(sizes, 0.75) / 2));
}

}  // namespace posescope
