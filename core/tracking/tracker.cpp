#include "tracking/tracker.h"

#include <algorithm>

#include "base/limits.h"
#include "pose/heads.h"

namespace posescope {
namespace {

/// Someone who has a place weighs this much more than a newcomer, so that a place does not change hands lightly.
constexpr float holder_weight = 1.5F;

/// A newcomer must outweigh them for so many seconds, which a reflection or a raised hand does not last.
constexpr double challenge_seconds = 0.5;

/// Returns how tall the person would stand, so that a crouch or a close-up takes nothing away.
float stature(const Pose& person) {
  constexpr float faces_tall = 6, torsos_tall = 3;  // An adult is a little taller than either.
  return std::max({size_of(person), faces_tall * head_box(person).width, torsos_tall * Torso(person).longest_side()});
}

Box trunk_of(const Pose& person) {
  std::vector<Keypoint> corners;
  for (const Joint corner : Torso::corners) {
    if (const Keypoint* joint = person.joint(corner)) corners.push_back({joint->at, 1});
  }
  return box_around(corners);
}

}  // namespace

float prominence(const Pose& person, cv::Size frame) {
  const Point middle = Point(cv::Point(frame)) / 2;
  const auto off_centre = static_cast<float>(cv::norm(centre_of(person.box) - middle) / cv::norm(middle));
  constexpr float corner_loss = 0.6F;  // Someone in a corner must be over twice as large as someone in the middle.
  const float centrality = 1 - corner_loss * std::min(off_centre, 1.0F);
  const float value = stature(person) * centrality * ((1 + std::min(person.score, 1.0F)) / 2);
  return value > 0 ? value : 0;  // A NaN gives 0 too.
}

std::vector<Circle> IdTracker::heads_with(const std::vector<Track>& people) const {
  std::vector<Circle> heads = heads_of(people);
  for (const Track& bystander : bystanders) heads.push_back(head_of(bystander));
  for (const StrayFace& stray : strays) {
    // What looks like a face on somebody's trunk is mostly a print or a fold, and hiding it would only harm their pose.
    const auto carries = [&](const Track& person) {
      return expanded(trunk_of(person), stray.head.radius / 2).contains(stray.head.centre);
    };
    if (std::ranges::none_of(people, carries)) heads.push_back(stray.head);
  }
  return heads;
}

size_t IdTracker::places() const {
  return options.max_people > 0 ? options.max_people : std::max<size_t>(limits::people, options.boxes.size());
}

float IdTracker::least_size(const std::vector<Track>& people, cv::Size frame) const {
  if (people.size() < places()) return 0;
  float least = INFINITY;
  for (const Track& person : people) least = std::min(least, prominence(person, frame));
  return least;
}

void IdTracker::notice_cut(const cv::Mat& image) {
  if (!cuts_.is_cut(image)) return;
  if (options.boxes.empty()) return cut();
  // The boxes were for the first shot. Whom they chose can only be recognised.
  people_.clear();
  identities_.lose_sight();
}

void IdTracker::keep_main_subjects(std::vector<Track>& people, cv::Size frame, double time) {
  struct Claim {
    const Track* person;
    float weight;
    bool is_proven;
  };
  const std::vector<Track> absent = missing(people, time);
  std::vector<Claim> claims;
  const auto add_claim = [&](const Track& person) {
    const auto challenge = challenges_.find(person.id.value_or(0));
    const bool is_holder = person.id && challenge == challenges_.end();
    const bool has_lasted = challenge != challenges_.end() && time - challenge->second >= challenge_seconds;
    claims.push_back({&person, prominence(person, frame) * (is_holder ? holder_weight : 1), is_holder || has_lasted});
  };
  std::ranges::for_each(people, add_claim);
  for (const Track& person : absent) {
    if (challenges_.contains(person.id.value()))
      identities_.forget(person.id.value());
    else
      add_claim(person);
  }
  if (claims.size() > places()) std::ranges::stable_sort(claims, std::greater(), &Claim::weight);

  const size_t proven = std::ranges::count(claims, true, &Claim::is_proven);
  size_t for_the_proven = std::min(places(), proven), for_newcomers = places() - for_the_proven;
  std::vector<Track> kept;
  for (size_t rank = 0; rank < claims.size(); ++rank) {
    Track person = *claims[rank].person;
    size_t& places_left = claims[rank].is_proven ? for_the_proven : for_newcomers;
    person.has_place = places_left > 0;
    if (person.has_place) --places_left;
    const bool stays = person.has_place || rank < places();
    if (!stays && person.id) identities_.forget(*person.id);
    if (stays && !(person.id && has_id(absent, *person.id))) kept.push_back(std::move(person));
  }
  people = std::move(kept);
}

std::vector<Track> IdTracker::update(std::vector<Track> people, const cv::Mat& image, double time) {
  identities_.match_ids(people, image, time);
  keep_main_subjects(people, image.size(), time);
  identities_.remember(people, image, time);
  ++frames_;
  std::ranges::sort(people, {}, &Track::id);
  people_ = people;
  std::erase_if(challenges_, [&](const auto& challenge) { return !has_id(people, challenge.first); });
  for (const Track& person : people) {
    if (person.has_place)
      challenges_.erase(person.id.value());
    else
      challenges_.try_emplace(person.id.value(), time);
  }
  std::erase_if(people, [](const Track& person) { return !person.has_place; });
  return people;
}

void IdTracker::cut() {
  plan = {};
  strays = {};
  bystanders = {};
  identities_.forget_all();
  people_.clear();
  challenges_.clear();
  frames_ = 0;
}

}  // namespace posescope
