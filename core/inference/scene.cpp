#include "inference/scene.h"

namespace posescope {
namespace {

/// Adds what comes after the joints: left and right, the parts, the smoothing and the signs of the angles.
void refine(Result& result, const Round& round, LaneState& state, DeviceLock& device_lock) {
  const Frame& frame = round.frame;
  if (state.segment != round.segment) state = {state.lane, round.segment};
  result.parts = state.lane->parts_given(round.options.parts);
  if (round.options.raw) return state.lane->find_parts(result, state.part_crops, device_lock);
  if (round.options.smooth && frame.still) state.lane->flip_average(result, device_lock);
  state.sides.apply(result.people, frame.time);
  state.lane->find_parts(result, state.part_crops, device_lock);
  if (round.options.smooth) state.filter.apply(result.people, round.filmed, frame.image.size());
  if (!frame.still) state.signs.apply(result.people, frame.time);
}

}  // namespace

Round::Search& Scene::join_search(Round& round, const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (round.segment > segment_) ids_.cut();
  segment_ = std::max(segment_, round.segment);
  const auto [search, is_new] = round.searches.try_emplace(name);
  if (!is_new) return search->second;
  const auto last = searches_.find(name);
  if (last == searches_.end()) return search->second = {IdTracker(round.options.tracking)};
  const Tracking& known = last->second;
  IdTracker& start = search->second.start.emplace(known.serial == round.serial ? known.before : known.after);
  if (known.segment != round.segment || known.size != round.frame.size()) start.cut();
  return search->second;
}

bool Scene::offer(Round& round, const std::string& name, const std::vector<Detection>& people, IdTracker tracker) {
  const std::lock_guard lock(mutex_);
  Round::Search& search = round.searches.at(name);
  if (search.found) return false;
  search.found = people;
  search.ids = ids_.number(name, people, round.frame.time, round.people);
  if (!searches_.contains(name) || searches_.at(name).serial <= round.serial)
    searches_.insert_or_assign(
        name, Tracking{*search.start, std::move(tracker), round.segment, round.serial, round.frame.size()});
  return true;
}

Result Scene::process(Round& round, LaneState& state, DeviceLock& device_lock) {
  Lane& lane = *state.lane;
  lane.prepare_parts(round.options.parts);
  const Round::Search& search = join_search(round, lane.search_name());
  Result result;
  if (std::optional<IdTracker> tracker = search.start) {
    result = lane.find(round.frame, *tracker, device_lock, round.seen);
    // Tracked people already have the same crops, so only a newcomer takes another pass. It is not timed.
    if (!offer(round, lane.search_name(), result.people, std::move(*tracker)))
      result.people = lane.follow(round.frame, *search.found, result.people, device_lock).people;
  } else {
    result = lane.follow(round.frame, *search.found, {}, device_lock);
  }
  // The filters go by the tracker's own ids, so that no other lane has a say in the poses.
  refine(result, round, state, device_lock);
  for (Detection& person : result.people) {
    if (search.start && !round.options.raw) person.id = search.ids.at(person.id.value());
  }
  return result;
}

}  // namespace posescope
