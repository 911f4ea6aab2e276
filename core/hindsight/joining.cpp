#include "hindsight/joining.h"

#include <cfloat>
#include <queue>

namespace posescope {
namespace {

// Evidence is a rough log of the odds that two tracklets are one person, and distances are in body sizes. The weights
// are round figures, which were tried on the clips that docs/performance.md lists, and on those clips reversed.
constexpr double wobble = 0.1, straying_a_second = 0.2;  // A person is about so far from where their course leads.
constexpr double room = 1.5;                             // A stranger may be anywhere within this.
constexpr double distance_weight = 1.5, colour_weight = 8, forward_weight = 1;

constexpr double blink_seconds = 0.5;  // Nobody else can come and take a place in so short a gap.

// After a long absence only colours are left. They must be alike, and unlike those of anyone who is surely another.
constexpr float sure_likeness = 0.75F, sure_lead = 0.2F;
constexpr double well_known_seconds = 1;

struct Piece {
  Tracklet tracklet;
  Heading start = tracklet.course.start(), end = tracklet.course.end();
  bool taken = false;

  bool is_seen_with(const Piece& other) const { return start.time <= other.end.time && other.start.time <= end.time; }
  bool is_well_known() const { return end.time - start.time >= well_known_seconds; }
};
using Pieces = std::vector<Piece>;

/// Each course is extended to the other's end. One that was watched for longer has more say.
double distance_between(const Heading& end, const Heading& start) {
  const auto say = [](const Heading& heading) { return std::pow(heading.seconds, 2) + 0.01; };
  const double onwards = cv::norm(end.at(start.time) - start.centre);
  const double backwards = cv::norm(start.at(end.time) - end.centre);
  const double pixels = (say(end) * onwards + say(start) * backwards) / (say(end) + say(start));
  return std::hypot(pixels / std::max(end.size, start.size), std::log(end.size / start.size));
}

double evidence_of_course(const Piece& earlier, const Piece& later, const Pieces& /*all*/) {
  const double gap = later.start.time - earlier.end.time;
  if (gap > longest_gap) return 0;
  const double spread = wobble + straying_a_second * gap;
  double evidence = 2 * std::log(room / spread) - distance_weight * distance_between(earlier.end, later.start) / spread;
  const bool was_one_track = earlier.tracklet.stretches.back().is_followed_by(later.tracklet.stretches.front());
  if (!was_one_track && evidence < -colour_weight / 2) return 0;
  evidence +=
      colour_weight * (likeness(earlier.tracklet.appearance, later.tracklet.appearance) - unknown_similarity.mean);
  if (!was_one_track) return evidence;
  // With nobody else around, new colours are new light, or the person's other side.
  const bool was_alone = !earlier.tracklet.ends_crowded && !later.tracklet.starts_crowded;
  if (was_alone && gap <= blink_seconds) return INFINITY;
  return std::max(evidence + forward_weight, was_alone ? DBL_MIN : 0);
}

double evidence_of_return(const Piece& earlier, const Piece& later, const Pieces& all) {
  if (!earlier.is_well_known() || !later.is_well_known() || later.start.time - earlier.end.time > longest_absence)
    return 0;
  const Appearance &before = earlier.tracklet.appearance, &after = later.tracklet.appearance;
  const float alike = likeness(before, after);
  if (alike < sure_likeness) return 0;
  const auto is_look_alike = [&](const Piece& other) {
    if (other.taken || &other == &earlier || &other == &later || !other.is_well_known()) return false;
    if (!other.is_seen_with(earlier) && !other.is_seen_with(later)) return false;
    const Appearance& theirs = other.tracklet.appearance;
    return std::max(likeness(before, theirs), likeness(after, theirs)) > alike - sure_lead;
  };
  // The nearest in time goes first, so that no visit in between is passed over.
  return std::ranges::any_of(all, is_look_alike) ? 0 : 1 / (later.start.time - earlier.end.time);
}

/// Joins the pairs that have any evidence, the best first.
void join_by(Pieces& all, double (*evidence_of)(const Piece&, const Piece&, const Pieces&)) {
  std::priority_queue<std::tuple<double, size_t, size_t>> pairs;
  const auto weigh = [&](size_t earlier, size_t later) {
    if (all[earlier].taken || all[later].taken || all[earlier].end.time >= all[later].start.time) return;
    if (const double evidence = evidence_of(all[earlier], all[later], all); evidence > 0)
      pairs.emplace(evidence, earlier, later);
  };
  const auto weigh_with_the_others = [&](size_t one) {
    for (size_t other = 0; other < one; ++other) {
      weigh(one, other);
      weigh(other, one);
    }
  };
  for (size_t one = 0; one < all.size(); ++one) weigh_with_the_others(one);
  while (!pairs.empty()) {
    const auto [evidence, earlier, later] = pairs.top();
    pairs.pop();
    if (all[earlier].taken || all[later].taken) continue;
    all[earlier].taken = all[later].taken = true;
    Tracklet joined = std::move(all[earlier].tracklet);
    joined.append(std::move(all[later].tracklet));
    all.push_back({std::move(joined)});
    weigh_with_the_others(all.size() - 1);
  }
}

}  // namespace

void Tracklet::append(Tracklet later) {
  later.stretches.front().before = course.end();
  std::ranges::move(later.stretches, std::back_inserter(stretches));
  course.add(later.course);
  appearance.add(later.appearance);
  ends_crowded = later.ends_crowded;
}

void join_tracklets(std::vector<Tracklet>& tracklets) {
  Pieces all;
  for (Tracklet& tracklet : tracklets) all.push_back({std::move(tracklet)});
  join_by(all, evidence_of_course);
  join_by(all, evidence_of_return);
  tracklets.clear();
  for (Piece& piece : all) {
    if (!piece.taken) tracklets.push_back(std::move(piece.tracklet));
  }
}

}  // namespace posescope
