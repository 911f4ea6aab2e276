#include "kinematics/jumps.h"

namespace posescope {
namespace {

constexpr double gravity = 9.81;
constexpr double shortest_flight = 0.2, longest_flight = 1.2;  // Both are seconds.
constexpr double usual_trunk = 0.5;  // These metres only tell a jump from what is none. No result is scaled by them.
constexpr double clearance = 0.03;   // A foot that is so many metres up is clear of a network's jitter.
constexpr double on_tiptoe = 0.07;   // An ankle rises by so many metres before its toes leave the ground.

/// Holds how high the lower foot and the hips are in the picture, in rough metres.
struct Level {
  double time, foot, hips;
};

std::vector<Level> levels_of(std::span<const Sample> samples, Pair feet) {
  std::vector<float> trunks;
  for (const Sample& sample : samples) {
    if (sample.trunk > 0) trunks.push_back(sample.trunk);
  }
  const double per_pixel = usual_trunk / quantile(trunks, 0.75);
  std::vector<Level> levels;
  for (const Sample& sample : samples) {
    double lowest = NAN;
    for (const Side side : both_sides) {
      if (const std::optional<Point> foot = sample.body->seen(joint_of(feet, side)))
        lowest = std::fmax(lowest, foot->y);
    }
    const std::optional<Point> hips = middle_of(*sample.body, Pair::hips);
    if (!sample.repeated && hips && std::isfinite(lowest * per_pixel))
      levels.push_back({sample.time, -lowest * per_pixel, -hips->y * per_pixel});
  }
  return levels;
}

/// Follows the feet down from the top of a jump, in either direction of time, to where they are just clear of the
/// ground. That is the level at which they spend most of the time thereabouts.
template <class Iterator>
std::optional<Level> near_the_ground(Iterator top, Iterator end, double lift) {
  constexpr double longest_unseen = 0.15;
  const auto is_far = [&](const Level& level) { return std::abs(level.time - top->time) > 0.7 * longest_flight; };
  end = std::find_if(top, end, is_far);
  std::vector<float> feet;
  std::transform(top, end, std::back_inserter(feet), [](const Level& level) { return static_cast<float>(level.foot); });
  const double clear = quantile(feet, 0.2) + lift + clearance;
  if (top->foot <= clear) return std::nullopt;
  const auto under = std::find_if(top, end, [&](const Level& level) { return level.foot <= clear; });
  const Level& over = *std::prev(under);
  if (std::abs(over.time - under->time) > longest_unseen) return std::nullopt;
  // The feet may have reached the ground well before the next frame, so they fall no slower than in the step before.
  double fall = over.foot - under->foot;
  if (under - top > 1) {
    const Level& before = *std::prev(under, 2);
    fall = std::max(fall, (before.foot - over.foot) * (under->time - over.time) / (over.time - before.time));
  }
  const double share = (over.foot - clear) / fall;
  return Level{std::lerp(over.time, under->time, share), clear, std::lerp(over.hips, under->hips, share)};
}

std::optional<Jump> jump_at(std::span<const Level> levels, size_t top, double lift) {
  const auto up = near_the_ground(levels.rend() - 1 - static_cast<std::ptrdiff_t>(top), levels.rend(), lift),
             down = near_the_ground(levels.begin() + static_cast<std::ptrdiff_t>(top), levels.end(), lift);
  if (!up || !down) return std::nullopt;
  const Jump clear{up->time, down->time};
  // Stairs, a pull-up and a camera's nod lift the feet too, but the hips then don't fly as a thrown stone does.
  double rise = 0;
  for (const Level& level : within(levels, {clear.takeoff, clear.landing}))
    rise = std::max(rise, level.hips - std::max(up->hips, down->hips));
  constexpr double leeway = 2;
  if (rise * leeway < clear.height() || rise > leeway * clear.height() + clearance) return std::nullopt;
  const double rest = (std::sqrt(8 * (clear.height() + clearance) / gravity) - clear.flight()) / 2;
  const Jump jump{clear.takeoff - rest, clear.landing + rest};
  if (jump.flight() < shortest_flight || jump.flight() > longest_flight) return std::nullopt;
  return jump;
}

}  // namespace

double Jump::height() const { return gravity * flight() * flight() / 8; }

std::vector<Jump> jumps_of(std::span<const Sample> samples) {
  if (samples.empty()) return {};
  const bool has_toes = samples[0].body->joint(Joint::left_big_toe) != nullptr;
  const std::vector<Level> levels = levels_of(samples, has_toes ? Pair::big_toes : Pair::ankles);
  std::vector<Jump> jumps;
  for (size_t top = 1; top + 1 < levels.size(); ++top) {
    const Level& level = levels[top];
    if (level.foot <= levels[top - 1].foot || level.foot < levels[top + 1].foot) continue;
    const std::optional<Jump> jump = jump_at(levels, top, has_toes ? 0 : on_tiptoe);
    if (jump && (jumps.empty() || jump->takeoff > jumps.back().landing)) jumps.push_back(*jump);
  }
  return jumps;
}

}  // namespace posescope
