#include "tracking/identities.h"

#include <algorithm>
#include <opencv2/core.hpp>

#include "pose/pose_nms.h"

namespace posescope {
namespace {

// These were set by trial, on the clips that docs/performance.md lists. Distances are in body sizes.
constexpr double memory_seconds = 1.5;    // This covers a gap of a second, and the time to find someone again.
constexpr double coasting_seconds = 0.7;  // A walker keeps their course for about one step.
constexpr double velocity_seconds = 0.3;  // Half a step averages out the swing of the limbs.
constexpr double reach = 0.6, reach_a_second = 1.5;  // A box jumps so far when limbs hide, and a jogger goes so fast.
constexpr double most_growth = 1;                    // As a logarithm: from the head and shoulders to the whole body.
constexpr float same_place_iou = 0.5F;               // The usual limit at which two boxes count as one.
constexpr float least_unrivalled_similarity = least_similarity / 2;

// The costs of a match, beside its distance. Colours tell most, and the rest only breaks ties.
constexpr float colour_cost = 2;
constexpr double growth_cost = 0.5, cost_a_second = 0.2, tracked_bonus = 0.2;

}  // namespace

bool Identities::remembered(const Known& known, double time) const {
  return chosen_ || time - known.seen <= memory_seconds;
}

/// Tells whether only this known person can be there. New colours are then water, a shadow or their other side.
bool Identities::is_unrivalled(const Known& known, const Track& person, double gap) const {
  if (chosen_) return false;  // Their rivals are not tracked.
  if (gap > velocity_seconds || iou(body_box(known.person), body_box(person)) < same_place_iou) return false;
  return std::ranges::none_of(known_, [&](const Known& other) {
    return &other != &known && !(body_box(other.person) & body_box(person)).empty();
  });
}

/// Returns the cost of taking `person` for `known`, which is infinite if they can't be the same.
float Identities::mismatch(const Known& known, const Track& person, const Appearance& appearance, double time) const {
  const double gap = std::max(0.0, time - known.seen);
  const Point expected = centre_of(known.person.box) + known.velocity * std::min(gap, coasting_seconds);
  const double was = std::max(size_of(known.person), 1.0F), is = std::max(size_of(person), 1.0F);
  const double distance = cv::norm(centre_of(person.box) - expected) / std::max(was, is),
               growth = std::abs(std::log(is / was));
  const bool tracked = person.id == known.id();
  if (!tracked && (distance > reach + reach_a_second * gap || growth > most_growth)) return INFINITY;
  const float similarity = likeness(known.appearance, appearance);
  if (similarity < (is_unrivalled(known, person, gap) ? least_unrivalled_similarity : least_similarity))
    return INFINITY;
  double cost = distance + colour_cost * (1 - similarity) + growth_cost * growth;
  cost += cost_a_second * std::min(gap, memory_seconds);
  if (tracked) cost -= tracked_bonus;
  return static_cast<float>(cost);
}

void Identities::match_ids(std::vector<Track>& people, const cv::Mat& image, double time) const {
  std::vector<std::tuple<float, size_t, int>> pairs;
  for (size_t p = 0; p < people.size() && !known_.empty(); ++p) {
    const Appearance appearance(people[p], image);
    for (const Known& known : known_) {
      if (!remembered(known, time) && people[p].id != known.id()) continue;
      if (const float cost = mismatch(known, people[p], appearance, time); cost < INFINITY)
        pairs.emplace_back(cost, p, known.id());
    }
  }
  std::ranges::sort(pairs);

  std::vector<bool> was_tracked;
  for (Track& person : people) {
    was_tracked.push_back(person.id.has_value());
    person.id.reset();
  }
  for (const auto& [cost, p, id] : pairs) {
    if (!people[p].id && !has_id(people, id)) people[p].id = id;
  }

  std::vector<Track> kept;
  for (size_t p = 0; p < people.size(); ++p) {
    const bool has_strayed = was_tracked[p] && !people[p].id;
    if (!has_strayed) kept.push_back(std::move(people[p]));
  }
  people = std::move(kept);
}

void Identities::remember(std::vector<Track>& people, const cv::Mat& image, double time) {
  std::erase_if(known_, [&](const Known& known) { return !remembered(known, time) && !has_id(people, known.id()); });
  for (Known& known : known_) known.in_sight &= has_id(people, known.id());
  std::vector<Track> certain;
  for (Track& person : people) {
    const Appearance appearance(person, image);
    const auto known = std::ranges::find_if(known_, [&](const Known& other) { return other.id() == person.id; });
    if (known == known_.end()) {
      person.id = next_id_++;
      known_.push_back({person, appearance, time});
    } else if (!update_known(*known, person, appearance, time)) {
      continue;
    }
    certain.push_back(std::move(person));
  }
  people = std::move(certain);
}

/// Updates what is known of a person, and returns whether it is surely them. Someone chosen who comes back unlike
/// themselves is tracked on, but not reported.
bool Identities::update_known(Known& known, const Track& person, const Appearance& appearance, double time) const {
  known.in_sight |= !chosen_ || alike_all_over(known.appearance, appearance);
  if (const double gap = time - known.seen; gap > 0) {
    const Point velocity = (centre_of(person.box) - centre_of(known.person.box)) / gap;
    known.velocity += (velocity - known.velocity) * (1 - std::exp(-gap / velocity_seconds));
    constexpr double unproven_pace = 0.25;  // They may be somebody else.
    known.appearance.learn(appearance, known.in_sight ? gap : unproven_pace * gap);
  }
  const std::optional<Crop> clear_crop = known.in_sight ? person.clear_crop : known.person.clear_crop;
  known.person = person;
  known.person.clear_crop = clear_crop;
  known.seen = time;
  return known.in_sight;
}

float Identities::likeness_to(int id, const Appearance& colours) const {
  return likeness(std::ranges::find(known_, id, &Known::id)->appearance, colours);
}

std::vector<Track> Identities::missing(const std::vector<Track>& present, double time) const {
  std::vector<Track> people;
  for (const Known& known : known_) {
    if (!remembered(known, time) || has_id(present, known.id())) continue;
    Track& person = people.emplace_back(known.person);
    const Point shift = known.velocity * std::min(time - known.seen, coasting_seconds);
    person.box += shift;
    person.next_crop.centre += shift;
    if (person.clear_crop) person.clear_crop->centre += shift;
    for (Keypoint& k : person.keypoints) k.at += shift;
  }
  return people;
}

void Identities::lose_sight() {
  for (Known& known : known_) known.in_sight = false;
}

void Identities::forget(int id) {
  std::erase_if(known_, [&](const Known& known) { return known.id() == id; });
}

}  // namespace posescope
