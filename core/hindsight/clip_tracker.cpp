#include "hindsight/clip_tracker.h"

#include "hindsight/backward_reader.h"
#include "results/excerpt.h"

namespace posescope {
namespace {

PoseOptions for_the_forward_pass(PoseOptions options, AngleKind angles) {
  options.raw = true;
  options.parts.world |= angles == AngleKind::space;
  // Whoever is most prominent for a moment may be no subject of the clip, so the subjects' rivals are tracked too.
  if (int& places = options.tracking.max_people; places > 0) places = 2 * places + 2;
  return options;
}

void renumber(std::vector<Detection>& people, const CommonIds::Renumbering& ids) {
  for (Detection& person : people) person.id = ids.at(person.id.value());
}

/// Returns the progress of a pass that takes this part of a job.
Progress part_of(const Progress& whole, double start, double end) {
  return [=](const std::string& activity, double fraction) { whole(activity, std::lerp(start, end, fraction)); };
}

}  // namespace

ClipTracker::ClipTracker(std::shared_ptr<Engine> engine, const std::vector<LaneSpec>& specs, const PoseOptions& options,
                         AngleKind angles, const SourceInfo& source, const Progress& loading)
    : pipeline(std::move(engine), specs, for_the_forward_pass(options, angles), loading),
      unasked_parts_(pipeline.options.parts.without(options.parts)),
      found_(Excerpt{.unwanted_parts = unasked_parts_}.of(pipeline.header(source))),
      hints_(angles == AngleKind::space ? specs.size() : 0),
      part_crops_(specs.size()),
      sides_(specs.size()) {
  const bool chosen = !options.tracking.boxes.empty();
  std::map<std::string, size_t> places;
  for (size_t index = 0; index < specs.size(); ++index) {
    const Lane& lane = pipeline.lane(index);
    const auto [place, is_new] = places.try_emplace(lane.search_name(), searches_.size());
    if (is_new) searches_.push_back({{}, Tracklets(chosen), {lane.model->start_score, options.tracking}});
    searches_[place->second].lanes.push_back(index);
  }
  for (const Search& search : searches_)
    followers_.emplace_back(*pipeline.lane(search.lanes[0]).model, search.tracklets);
}

std::vector<Result> ClipTracker::add(const Frame& frame, const CancelToken& cancel) {
  std::vector<Result> results = pipeline.process_once(frame, SourceKind::video, cancel);
  for (Result& result : results) take_hints(result, cancel);
  if (results[0].repeated) {
    repeats_.push_back({.index = frame.index, .time = frame.time, .stated_size = frame.size()});
    return results;
  }
  const bool starts_shot = cuts_.is_cut(frame.image) || frame.size() != size_;
  size_ = frame.size();
  if (starts_shot) shots_.insert(frame.index);
  for (Search& search : searches_) {
    if (starts_shot) search.tracklets.end_shot();
    search.tracklets.see(results[search.lanes[0]].people, frame);
  }
  for (const Result& result : results) found_.put(result);
  return results;
}

void ClipTracker::take_hints(Result& result, const CancelToken& cancel) {
  if (!hints_.empty() && !result.repeated) hints_.at(result.lane).add(result, pipeline.engine(), cancel);
  remove_parts(result, unasked_parts_);
}

std::shared_ptr<ResultFile> ClipTracker::finish(const Finishing& job) {
  for (Search& search : searches_) search.tracklets.end_shot();
  // Only the backward pass runs networks, so it takes nearly all the time.
  go_backwards({job.source, part_of(job.progress, 0, 0.9), job.warn, job.hurry, job.cancel});
  decide(part_of(job.progress, 0.9, 0.95));
  return settle(part_of(job.progress, 0.95, 1));
}

void ClipTracker::go_backwards(const Finishing& job) {
  BackwardReader reader(job.source, found_, job.warn);
  const std::vector<int64_t> frames = found_.frames();
  for (size_t place = frames.size(); place-- > 0;) {
    job.progress("Looking back", 1 - static_cast<double>(place + 1) / static_cast<double>(frames.size()));
    std::vector<Result> results = found_.results(frames[place]);
    for (size_t search = 0; search < searches_.size(); ++search) identify(search, results);
    const auto misses_anyone = [&](const Follower& follower) { return follower.misses_anyone(results[0].frame); };
    if (!job.hurry.cancelled() && std::ranges::any_of(followers_, misses_anyone)) {
      const std::optional<Frame> later = reader.read(frames.at(place + 1));
      const std::optional<Frame> frame = reader.read(frames[place]);
      for (size_t search = 0; later && frame && search < searches_.size(); ++search)
        add_missed(search, results, *frame, later->image, job.cancel);
    }
    if (shots_.contains(frames[place])) std::ranges::for_each(followers_, &Follower::cut);
    for (const Result& result : results) found_.put(result);
  }
}

void ClipTracker::identify(size_t search, std::vector<Result>& results) {
  const std::vector<size_t>& lanes = searches_[search].lanes;
  Result& first = results[lanes[0]];
  followers_[search].identify(first.people, first.frame);
  for (const size_t lane : lanes) {
    for (size_t i = 0; i < first.people.size(); ++i) results[lane].people.at(i).id = first.people[i].id;
  }
}

void ClipTracker::add_missed(size_t search, std::vector<Result>& results, const Frame& frame, const cv::Mat& later,
                             const CancelToken& cancel) {
  std::vector<Detection> missed;
  std::vector<Result> additions;
  for (const size_t index : searches_[search].lanes) {
    Lane& lane = pipeline.lane(index);
    Result& result = results[index];
    DeviceLock device_lock = pipeline.engine().lock_device(lane.backend, cancel);
    const bool is_first = index == searches_[search].lanes[0];
    if (is_first) missed = followers_[search].find(result.people, frame, later, lane.untimed(device_lock));
    Result added = lane.follow(frame, missed, is_first ? missed : std::vector<Detection>(), device_lock);
    added.parts = result.parts;
    added.lane = result.lane;
    lane.find_parts(added, part_crops_[index], device_lock);
    additions.push_back(std::move(added));
  }
  // The hints may need the same device, so they wait until the lanes have let go of it.
  for (Result& added : additions) {
    take_hints(added, cancel);
    std::ranges::move(added.people, std::back_inserter(results[added.lane].people));
  }
}

std::vector<Result> ClipTracker::joined_results(int64_t frame) const {
  std::vector<Result> results = found_.results(frame);
  for (size_t i = 0; i < searches_.size(); ++i) {
    for (const size_t lane : searches_[i].lanes) {
      for (Detection& person : results[lane].people) person.id = followers_[i].final_id(person.id.value());
    }
  }
  return results;
}

/// Decides who is a subject, and which side is whose left.
void ClipTracker::decide(const Progress& progress) {
  const std::vector<int64_t> frames = found_.frames();
  double done = 0;
  for (int pass = 0; pass < SideSettler::passes; ++pass) {
    for (const int64_t frame : frames) {
      progress("Settling", done++ / static_cast<double>(SideSettler::passes * frames.size()));
      const std::vector<Result> results = joined_results(frame);
      for (const Result& result : results) sides_[result.lane].see(result.people, result.frame.time);
      if (pass > 0) continue;
      for (Search& search : searches_) search.subjects.see(results[search.lanes[0]].people, results[0].frame);
    }
    for (SideSettler& settler : sides_) settler.end_pass();
  }
  for (Search& search : searches_) search.subjects.choose();
}

/// The first lane has the ids that it has alone, so that corrections to it hold whichever lanes run beside it.
std::shared_ptr<ResultFile> ClipTracker::settle(const Progress& progress) {
  auto settled = std::make_shared<ResultFile>(found_.header);
  auto repeat = repeats_.begin();
  CommonIds other_ids(static_cast<int>(searches_[0].subjects.numbering().size()) + 1);
  const std::vector<int64_t> frames = found_.frames();
  for (double done = 0; const int64_t frame : frames) {
    progress("Settling", done++ / static_cast<double>(frames.size()));
    std::vector<Result> results = joined_results(frame);
    const double time = results[0].frame.time;
    std::vector<Detection> in_frame;
    for (const Search& search : searches_) {
      const auto is_left_out = [&](const Pose& person) { return !search.subjects.keeps(person.id.value(), time); };
      for (const size_t lane : search.lanes) {
        sides_[lane].apply(results[lane].people);
        change_people(results[lane], [&](std::vector<Detection>& people) { std::erase_if(people, is_left_out); });
        renumber(results[lane].people, search.subjects.numbering());
        std::ranges::sort(results[lane].people, {}, &Pose::id);
      }
      const size_t leader = search.lanes[0];
      if (leader == 0) {
        in_frame = results[0].people;
        continue;
      }
      const auto ids = other_ids.number(pipeline.lane(leader).search_name(), results[leader].people, time, in_frame);
      for (const size_t lane : search.lanes) renumber(results[lane].people, ids);
    }
    const auto put = [&](Result result) {
      round_as_saved(result);
      settled->put(result);
    };
    std::ranges::for_each(results, put);
    const auto next = std::ranges::upper_bound(frames, frame);
    for (; repeat != repeats_.end() && (next == frames.end() || repeat->index < *next); ++repeat) {
      for (const Result& result : results) put(repeated_in(*repeat, result));
    }
  }
  return settled;
}

}  // namespace posescope
