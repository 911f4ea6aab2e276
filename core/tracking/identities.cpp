#include "tracking/identities.h"

#include <algorithm>
#include <opencv2/core.hpp>

#include "pose/pose_nms.h"

namespace posescope {
namespace {

/// This covers a gap of a second, and the time that it takes to find someone again.
constexpr double memory_seconds = 1.5;

constexpr double coasting_seconds = 0.7;

/// Every part must be this similar, so that a pose made of two people fails.
constexpr float returning_similarity = 0.5F;

constexpr Appearance::Similarity unknown_similarity{0.5F, 0.5F};

}  // namespace

bool Identities::remembered(const Known& known, double time) const {
  return chosen_ || time - known.seen <= memory_seconds;
}

/// Returns the cost of taking `person` for `known`, which is infinite if they can't be the same.
float Identities::mismatch(const Known& known, const Track& person, const Appearance& appearance, double time) {
  const double gap = std::max(0.0, time - known.seen);
  const Point expected = centre_of(known.person.box) + known.velocity * std::min(gap, coasting_seconds);
  const double was = std::max(size_of(known.person), 1.0F), is = std::max(size_of(person), 1.0F);
  const double distance = cv::norm(centre_of(person.box) - expected) / std::max(was, is),
               growth = std::abs(std::log(is / was));
  const bool tracked = person.id == known.id();
  if (!tracked && (distance > 0.6 + 1.5 * gap || growth > 1)) return INFINITY;
  const float similarity = known.appearance.similarity(appearance).value_or(unknown_similarity).mean;
  if (similarity < least_similarity) return INFINITY;
  // Someone seen a moment ago is likelier than someone long gone, and so is the one whom the crop was tracking.
  return static_cast<float>(distance + 2 * (1 - similarity) + 0.5 * growth + 0.2 * std::min(gap, memory_seconds) -
                            (tracked ? 0.2 : 0));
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
  known.in_sight |=
      !chosen_ || known.appearance.similarity(appearance).value_or(unknown_similarity).least >= returning_similarity;
  if (const double gap = time - known.seen; gap > 0) {
    const Point velocity = (centre_of(person.box) - centre_of(known.person.box)) / gap;
    known.velocity += (velocity - known.velocity) * (1 - std::exp(-gap / 0.3));
    known.appearance.learn(appearance, known.in_sight ? gap : gap / 4);
  }
  known.person = person;
  known.seen = time;
  return known.in_sight;
}

std::vector<Track> Identities::missing(const std::vector<Track>& present, double time) const {
  std::vector<Track> people;
  for (const Known& known : known_) {
    if (!remembered(known, time) || has_id(present, known.id())) continue;
    Track& person = people.emplace_back(known.person);
    const Point shift = known.velocity * std::min(time - known.seen, coasting_seconds);
    person.box += shift;
    person.next_crop.centre += shift;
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
