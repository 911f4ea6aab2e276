#include "kinematics/repetitions.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "kinematics/swings.h"

namespace posescope {
namespace {

double duration_of(const Swing& swing) { return swing.samples.back().time - swing.samples.front().time; }

/// Returns how unlike two postures are, in degrees. The trunk says most about which exercise it is.
float difference_between(const Angles& one, const Angles& other) {
  std::vector<float> differences;
  for (size_t angle = 0; angle < ankles; ++angle) {
    const float difference = std::abs(std::abs(one[angle]) - std::abs(other[angle]));
    if (!std::isnan(difference)) differences.push_back(difference);
  }
  const float lean = std::abs(std::abs(one[trunk_lean]) - std::abs(other[trunk_lean]));
  return std::fmax(lean, quantile(differences, 0.6));
}

/// Returns how many degrees the trunk tips over during a swing, or NaN if it is not seen.
float range_of_lean(const Swing& swing) {
  std::vector<float> leans;
  for (const Sample& sample : swing.samples) {
    if (!std::isnan(sample.degrees[trunk_lean])) leans.push_back(std::abs(sample.degrees[trunk_lean]));
  }
  return quantile(leans, 0.95) - quantile(leans, 0.05);
}

/// Compares the whole body at the same point of two swings, so that a shallow one is still like a deep one.
bool are_alike(const Swing& swing, const Swing& model, size_t angle) {
  constexpr float most_difference = 40, most_tipping = 50;
  // A swing that is cut short may tip less than a whole one of its kind, but never more.
  const float more_tipping = range_of_lean(swing) - range_of_lean(model);
  if ((model.finished && more_tipping > most_tipping) || (swing.finished && -more_tipping > most_tipping)) return false;
  const auto like_the_turn_of = [&](const Swing& one, const Swing& other) {
    const auto distance = [&](const Sample& sample) {
      const float degrees = std::abs(sample.degrees[angle] - one.turn->degrees[angle]);
      return std::isnan(degrees) ? INFINITY : degrees;
    };
    const Sample& same_point = *std::ranges::min_element(other.samples, {}, distance);
    return distance(same_point) < most_difference &&
           difference_between(one.turn->degrees, same_point.degrees) < most_difference;
  };
  return like_the_turn_of(swing, model) || like_the_turn_of(model, swing);
}

/// Returns the standard deviation over the mean.
double variation_of(const std::vector<double>& values) {
  if (values.size() < 2) return 0;
  cv::Scalar mean, deviation;
  cv::meanStdDev(values, mean, deviation);
  return deviation[0] / mean[0];
}

/// Says how large, clean, regular and lasting a set of swings is.
double clarity_of(const std::vector<Swing>& swings) {
  // Above the one size a swing is no clearer, and at the other it is hardly more than jitter.
  constexpr float clear_size = 80, faint_size = 20;
  double sum = 0, count = 0, seconds = 0;
  std::vector<double> sizes, durations;
  for (const Swing& swing : swings) {
    const double weight = swing.finished ? 1 : 0.3;
    sum += weight * (std::min(swing.size, clear_size) - faint_size) * swing.straightness * swing.straightness;
    count += weight;
    seconds += weight * duration_of(swing);
    if (!swing.finished) continue;
    sizes.push_back(swing.size);
    durations.push_back(duration_of(swing));
  }
  return sum / (count + 1) * std::sqrt(seconds) / (1 + 2 * variation_of(sizes) + variation_of(durations));
}

/// Returns the best set of an angle's swings that are all one movement.
std::vector<Swing> like_swings_of(std::span<const Sample> samples, size_t angle) {
  constexpr size_t most_models = 8;
  const std::vector<Swing> swings = swings_of(samples, angle);
  std::vector<Swing> best;
  for (size_t model = 0; model < swings.size() && best.size() < swings.size();
       model += 1 + swings.size() / most_models) {
    std::vector<Swing> alike;
    std::ranges::copy_if(swings, std::back_inserter(alike),
                         [&](const Swing& swing) { return are_alike(swing, swings[model], angle); });
    const auto rank = [](const std::vector<Swing>& set) {
      return std::tuple(std::ranges::count(set, true, &Swing::finished), set.size(), clarity_of(set));
    };
    if (rank(alike) > rank(best)) best = std::move(alike);
  }
  return best;
}

struct Movement {
  size_t angle;
  std::vector<Swing> swings;
  double clarity;
};

/// Tells whether a movement's whole swings go on during at least half of another's swings.
bool goes_with(const Movement& movement, const Movement& other) {
  const bool only_whole = std::ranges::any_of(other.swings, &Swing::finished);
  double start = INFINITY, end = 0;
  for (const Swing& swing : movement.swings) {
    if (only_whole && !swing.finished) continue;
    start = std::min(start, swing.samples.front().time);
    end = swing.samples.back().time;
  }
  const auto meanwhile = [&](const Swing& swing) {
    return swing.samples.back().time > start && swing.samples.front().time < end;
  };
  return 2 * std::ranges::count_if(other.swings, meanwhile) >= std::ssize(other.swings);
}

/// From the front, a leg bends along the line of sight. A body in space then shows each landing of a jumping jack.
bool bends_unseen(const Movement& movement) {
  constexpr float frontal = 25;
  const auto faces_the_camera = [](const Swing& swing) {
    return std::abs(swing.turn->yaw) < frontal && angle_kind(*swing.turn->body) == AngleKind::space;
  };
  const int64_t facing = std::ranges::count_if(movement.swings, faces_the_camera);
  return movement.angle >= hips && 2 * facing > std::ssize(movement.swings);
}

Repetitions as_repetitions(size_t angle, const std::vector<Swing>& swings) {
  Repetitions repetitions{angle};
  for (const Swing& swing : swings)
    repetitions.all.push_back(
        {swing.samples.front(), *swing.effort, swing.samples.back(), swing.turn->degrees[angle], swing.finished});
  return repetitions;
}

}  // namespace

size_t counting_named(std::string_view name) {
  std::vector<std::string> names;
  for (size_t counting = 0; counting <= count_the_best; ++counting) {
    if (names.emplace_back(counting_name(counting)) == name) return counting;
  }
  fail("there is no angle '{}' to count; choose from {}", name, join(names, ", "));
}

std::string counting_name(size_t counting) {
  if (counting < angle_count) return angle_name(counting);
  return counting == count_none ? "none" : "auto";
}

Repetitions repetitions_of(std::span<const Sample> samples, size_t counting) {
  if (counting == count_none) return {};
  if (counting < angle_count) return as_repetitions(counting, like_swings_of(samples, counting));
  std::vector<Movement> movements;
  for (size_t angle = 0; angle < ankles; ++angle) {
    std::vector<Swing> swings = like_swings_of(samples, angle);
    const double clarity = clarity_of(swings);
    if (clarity > 0) movements.push_back({angle, std::move(swings), clarity});
  }
  if (movements.empty()) return {};
  // Arms swing along with a squat, and shoulders with a push-up. So of the joints that move together with the clearest,
  // one that bears the load goes first.
  constexpr std::array<double, 4> loads{1.3, 1, 2.2, 3};  // These are for elbows, shoulders, hips and knees.
  const Movement& clearest = *std::ranges::max_element(movements, {}, &Movement::clarity);
  const Movement& best = *std::ranges::max_element(movements, {}, [&](const Movement& movement) {
    const bool goes_first = goes_with(movement, clearest) && !bends_unseen(movement);
    return movement.clarity * (goes_first ? loads[movement.angle / 2] : 1);
  });
  return as_repetitions(best.angle, best.swings);
}

}  // namespace posescope
