#include "inference/lane.h"

#include <algorithm>
#include <utility>

#include "backends/not_finite.h"
#include "base/error.h"
#include "models/advice.h"

namespace posescope {
namespace {

/// Gives the milliseconds of own work since it was last asked.
class LapTimer {
 public:
  explicit LapTimer(const DeviceLock& device_lock) : device_lock_(device_lock), last_(device_lock.own_time()) {}

  double next() {
    const double now = device_lock_.own_time();
    return 1e3 * (now - std::exchange(last_, now));
  }

 private:
  const DeviceLock& device_lock_;
  double last_;
};

}  // namespace

Runner::Runner(std::unique_ptr<Program> compiled)
    : program(std::move(compiled)), inputs(tensors_for(program->inputs())), outputs(tensors_for(program->outputs())) {}

Lane::Lane(LaneSpec spec, std::shared_ptr<const PoseModel> model, const std::shared_ptr<const Detector>& detector,
           const Backend& backend, const CompileOptions& options)
    : spec(std::move(spec)),
      model(std::move(model)),
      detector(detector),
      backend(backend),
      can_search(detector || this->model->one_stage),
      threads_(options.threads),
      pool_(std::make_shared<ThreadPool>(backend.device == "cpu" ? usable_threads(options.threads) : 1)) {
  const CompileOptions shared{options.threads, options.progress, pool_};
  const auto compile = [&](const Graph* graph) { runners_.try_emplace(graph, *graph, backend, shared); };
  compile(&this->model->graph);
  if (detector) std::ranges::for_each(detector->networks(), compile);
}

void Lane::prepare_parts(const Parts& wanted, const Progress& progress) {
  const auto prepare = [&](std::unique_ptr<const PartLandmarker>& kept, const auto& load) {
    if (kept) return;
    std::unique_ptr<const PartLandmarker> landmarker = load();
    const CompileOptions options{threads_, progress, pool_};
    Runner finder(landmarker->finder, backend, options), landmarks(landmarker->landmarks, backend, options);
    runners_.emplace(&landmarker->finder, std::move(finder));
    runners_.emplace(&landmarker->landmarks, std::move(landmarks));
    kept = std::move(landmarker);
  };
  if (wanted.hands) prepare(hands_, load_hands);
  if (wanted.face) prepare(face_, load_face);
}

LaneInfo Lane::info(const Parts& wanted) const {
  std::string warning = device_warning.empty() ? "" : model_title(spec.model) + ": " + device_warning;
  if (detector && detector->proof.failed()) warning = model_title(detector_in_use()) + ": " + detector->proof.finding;
  if (model->proof.failed()) warning = model_title(spec.model) + ": " + model->proof.finding;
  const Program& program = *runners_.at(&model->graph).program;
  const auto is_emulated = [&](const Graph* graph) { return runners_.at(graph).program->emulates_integers(); };
  int64_t emulated_bytes =
      detector && std::ranges::any_of(detector->networks(), is_emulated) ? detector->file_bytes : 0;
  if (program.emulates_integers()) emulated_bytes = model->file_bytes;
  std::string caveat = caveat_of(backend, program);
  if (emulated_bytes > 0) {
    caveat = fmt::format("emulated: not the speed of this {:.1f} MB quantized {}{}{}",
                         static_cast<double>(emulated_bytes) / 1e6, program.emulates_integers() ? "file" : "detector",
                         caveat.empty() ? "" : "; ", caveat);
  }
  return {model->name,
          backend.name,
          caveat,
          model->skeleton,
          detector_in_use().text,
          parts_given(wanted),
          findings(model->input_settings),
          warning,
          emulated_bytes};
}

void Lane::require_finite(const Graph& graph, const Runner& runner) const {
  const std::string fault = explain_not_finite(graph, backend, *runner.program, runner.inputs, runner.outputs);
  if (fault.empty()) return;
  const std::string network = &graph == &model->graph ? model_title(spec.model) : "the " + role_of(graph);
  fail("{} fails on {}: {}", network, backend.name, fault);
}

std::string Lane::role_of(const Graph& graph) const {
  for (const auto& [landmarker, part] : {std::pair{hands_.get(), "hand"}, {face_.get(), "face"}}) {
    if (landmarker != nullptr && &graph == &landmarker->finder) return fmt::format("{} finder", part);
    if (landmarker != nullptr && &graph == &landmarker->landmarks) return fmt::format("{} landmarks", part);
  }
  const std::vector<const Graph*> searching = detector ? detector->networks() : std::vector<const Graph*>();
  const auto place = std::ranges::find(searching, &graph);
  if (place == searching.end()) return "pose model";
  return place == searching.begin() ? "detector" : fmt::format("detector {}", place - searching.begin() + 1);
}

RunBatch Lane::timed(DeviceLock& device_lock, Timing& ms) {
  return [&](const Graph& graph, const Batch& batch) {
    Runner& runner = runners_.at(&graph);
    Timing uncounted;  // The other networks are timed as a whole: as the search, the hands or the face.
    Timing& stages = &graph == &model->graph ? ms : uncounted;
    stages.passes += static_cast<int>(batch.size);
    size_t done = 0;
    while (const size_t count = count_side_by_side(graph, batch.size - done)) {
      const auto pass = [&](size_t i, Runner& twin) { return pass_alone(graph, batch, done + i, twin); };
      for (const Timing& share : run_side_by_side(graph, count, pass)) {
        stages.crop += share.crop;
        stages.network += share.network;
        stages.decode += share.decode;
      }
      done += count;
      device_lock.yield();
    }
    const SharedSampling sharing([&](int64_t count, const std::function<void(int64_t)>& job) {
      pool_->for_each(count, [&](int64_t index, int) { job(index); });
    });
    LapTimer laps(device_lock);
    for (size_t i = done; i < batch.size; ++i) {
      batch.fill(i, runner.inputs[0]);
      if (watch && &graph != &model->graph) watch(graph, runner.inputs[0]);
      stages.crop += laps.next();
      runner.run(device_lock);
      stages.network += laps.next();
      require_finite(graph, runner);
      batch.read(i, runner.outputs);
      stages.decode += laps.next();
    }
  };
}

Result Lane::find(const Frame& frame, IdTracker& tracker, DeviceLock& device_lock, const std::optional<Result>& seen) {
  LapTimer whole(device_lock);
  Result result = seen.value_or(Result{.frame = frame});
  Timing& ms = result.ms;
  tracker.notice_cut(frame.image);
  const RunBatch run = timed(device_lock, ms);
  const bool looks_now = model->one_stage && !seen;
  if (looks_now) result.people = everybody_in(frame.image, *model, run);
  std::vector<Track> found = model->one_stage ? find_among(result.people, *model, frame.time, tracker)
                                              : find_top_down(*model, detector.get(), frame, tracker, run);
  result.people = detections_of(tracker.update(std::move(found), frame.image, frame.time));
  ms.total += whole.next();
  ms.search = std::max(0.0, ms.total - ms.crop - ms.network - ms.decode);
  if (looks_now) result.scores = scores_in(frame, pose());
  return result;
}

ScoreMap Lane::scores_in(const Frame& frame, const Runner& runner) const {
  return {model->score_map(runner.outputs), model->crop_of_frame(frame.image)};
}

void Lane::flip_average(Result& result, DeviceLock& device_lock) {
  LapTimer whole(device_lock);
  for (Detection& person : result.people) {
    if (model->places_own_crop && !person.user_box)
      model->flip_average(person, result.frame.image, timed(device_lock, result.ms));
  }
  result.ms.total += whole.next();
}

Result Lane::follow(const Frame& frame, const std::vector<Detection>& found, const std::vector<Detection>& inferred,
                    DeviceLock& device_lock) {
  Result result{.frame = frame, .people = found};
  if (model->one_stage) return result;  // It has no crops, and shares only with itself.
  LapTimer whole(device_lock);
  for (Detection& person : result.people) {
    const auto same = std::ranges::find(inferred, person.crop, &Detection::crop);
    Detection own =
        same != inferred.end() ? *same : model->infer_one(frame.image, person.crop, timed(device_lock, result.ms));
    own.id = person.id;
    own.user_box = person.user_box;
    person = std::move(own);
  }
  result.ms.total = whole.next();
  return result;
}

void Lane::find_parts(Result& result, PartCrops& next, DeviceLock& device_lock) {
  const PartCrops before = std::exchange(next, {});
  const RunBatch run = timed(device_lock, result.ms);
  LapTimer laps(device_lock);
  for (const PointSet& set : point_sets) {
    if (!(result.parts.*set.part)) continue;
    const bool is_face = set.side == Side::middle;
    const PartLandmarker& landmarker = is_face ? *face_ : *hands_;
    for (Detection& person : result.people) {
      const std::pair key(person.id.value(), set.side);
      std::optional<Crop> tracked;
      if (before.contains(key)) tracked = before.at(key);
      person.*set.points = landmarker.find({result.frame.image, person, set.side, run}, tracked);
      if (set.side == Side::right) landmarker.part_hands(person, result.frame.image, run);
    }
    (is_face ? result.ms.face : result.ms.hands) += laps.next();
  }
  for (const Detection& person : result.people) {
    for (const PointSet& set : point_sets) {
      if (!(result.parts.*set.part) || (person.*set.points).empty()) continue;
      const PartLandmarker& landmarker = set.side == Side::middle ? *face_ : *hands_;
      next[{person.id.value(), set.side}] = landmarker.next_crop(person.*set.points);
    }
  }
  result.ms.total += result.ms.hands + result.ms.face;
}

}  // namespace posescope
