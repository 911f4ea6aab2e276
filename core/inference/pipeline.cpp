#include "inference/pipeline.h"

#include "base/error.h"

namespace posescope {
namespace {

/// Gives saved people what a second pass through their crops has shown: heatmaps, and any further parts.
void fill_in(Result& saved, const Result& again) {
  const Parts lacking = again.parts.without(saved.parts);
  for (Detection& person : saved.people) {
    const Detection* seen = find_same_person(again.people, person);
    if (seen == nullptr) continue;
    person.crop = seen->crop;
    person.heatmaps = seen->heatmaps;
    if (lacking.world) person.world = seen->world;
    if (lacking.mask) person.mask = seen->mask;
    for (const PointSet& set : point_sets) {
      if (lacking.*set.part) person.*set.points = seen->*set.points;
    }
  }
  remove_parts(saved, saved.parts.without(again.parts));
  saved.parts = again.parts;
}

}  // namespace

Pipeline::Pipeline(std::shared_ptr<Engine> engine, const std::vector<LaneSpec>& specs, const PoseOptions& options,
                   const Progress& progress)
    : options(options), engine_(std::move(engine)), scene_(std::make_unique<Scene>()) {
  engine_->check_names(specs);
  for (const LaneSpec& spec : specs)
    lanes_.push_back({engine_->borrow(spec, options.tracking.boxes.empty(), progress, options.parts)});
  // Several lanes are there to be compared, and not every backend can run frames side by side.
  if (options.looks_ahead && lanes_.size() == 1) frames_at_once_ = lane(0).frames_at_once();
}

Header Pipeline::header(const SourceInfo& source) const {
  Header header{source, {}};
  for (const LaneState& state : lanes_) header.lanes.push_back(state.lane->info(options.parts));
  if (frames_at_once_ > 1) {
    std::string& caveat = header.lanes[0].caveat;
    caveat += caveat.empty() ? "" : "; ";
    caveat += "batched: each time is a share of several frames', and no latency";
  }
  return header;
}

std::vector<Result> Pipeline::process(const Frame& frame, SourceKind kind, const CancelToken& cancel) {
  if (kind == SourceKind::pictures) cut();
  return through_lanes({frame, options, segment_, ++rounds_}, cancel, Priority::background);
}

std::vector<Result> Pipeline::process_once(const Frame& frame, SourceKind kind, const CancelToken& cancel) {
  if (kind == SourceKind::pictures) return process(frame, kind, cancel);
  const bool repeated = repeats_.is_repeat(frame.image, frame.time);
  const double filmed = clock_.time_of(frame.time, repeated);
  if (!repeated) {
    Round round{.frame = frame, .options = options, .segment = segment_, .serial = ++rounds_, .filmed = filmed};
    return last_ = through_lanes(std::move(round), cancel, Priority::background);
  }
  for (Result& result : last_) result = repeated_in(frame, std::move(result));
  return last_;
}

void Pipeline::look_ahead(std::span<const Frame> coming, SourceKind kind) {
  RepeatFinder repeats = repeats_;
  std::vector<Frame> frames;
  for (const Frame& frame : coming) {
    if (kind == SourceKind::pictures || !repeats.is_repeat(frame.image, frame.time)) frames.push_back(frame);
  }
  const DeviceLock device_lock = engine_->lock_device(lane(0).backend, {}, Priority::background);
  try {
    for (Result& seen : lane(0).look_at(frames, device_lock)) seen_ahead_[seen.frame.index] = std::move(seen);
  } catch (const Error&) {
    seen_ahead_.clear();  // Each frame is then inferred in its turn, so those before the fault still count.
  }
}

std::vector<Result> Pipeline::complete(std::vector<Result> saved, const std::vector<Result>& unsmoothed,
                                       const CancelToken& cancel) {
  if (saved.at(0).frame.still) cut();
  Round round{saved[0].frame, options, segment_, ++rounds_};
  for (size_t i = 0; i < saved.size(); ++i)
    round.searches.try_emplace(lane(i).search_name(), Round::Search{.found = unsmoothed.at(i).people});
  const std::vector<Result> again = through_lanes(std::move(round), cancel, Priority::urgent);
  for (size_t i = 0; i < saved.size(); ++i) fill_in(saved[i], again[i]);
  return saved;
}

std::vector<Result> Pipeline::through_lanes(Round round, const CancelToken& cancel, Priority priority) {
  if (auto ahead = seen_ahead_.extract(round.frame.index)) round.seen = std::move(ahead.mapped());
  std::vector<Result> results;
  for (LaneState& state : lanes_) {
    DeviceLock device_lock = engine_->lock_device(state.lane->backend, cancel, priority);
    results.push_back(scene_->process(round, state, device_lock));
    results.back().lane = static_cast<int>(results.size()) - 1;
  }
  return results;
}

}  // namespace posescope
