#include "engine/lane.h"

#include <algorithm>
#include <utility>

namespace posescope {
namespace {

/// Gives the milliseconds of own work since it was last asked.
class Laps {
 public:
  explicit Laps(const Turn& turn) : turn_(turn), last_(turn.own_time()) {}

  double next() {
    const double now = turn_.own_time();
    return 1e3 * (now - std::exchange(last_, now));
  }

 private:
  const Turn& turn_;
  double last_;
};

}  // namespace

Runner::Runner(const Graph& graph, const Backend& backend, const CompileOptions& options)
    : program(backend.compile(graph, options)),
      inputs(tensors_for(program->inputs())),
      outputs(tensors_for(program->outputs())) {}

Lane::Lane(LaneSpec spec, std::shared_ptr<const PoseModel> model, const std::shared_ptr<const Detector>& detector,
           const Backend& backend, const CompileOptions& options)
    : spec(std::move(spec)),
      model(std::move(model)),
      detector(detector),
      backend(backend),
      can_search(detector || this->model->one_stage),
      estimator_(this->model->one_stage ? one_stage(this->model) : top_down(this->model, detector)) {
  const auto compile = [&](const Graph* graph) { runners_.try_emplace(graph, *graph, backend, options); };
  compile(&this->model->graph);
  if (detector) std::ranges::for_each(detector->networks(), compile);
}

LaneInfo Lane::info() const {
  return {model->name, backend.name, caveat_of(backend, *runners_.at(&model->graph).program), model->skeleton,
          detector ? detector_for(spec.model, spec.detector) : ""};
}

RunBatch Lane::timed(Turn& turn, Timing& ms) {
  return [&](const Graph& graph, const Batch& batch) {
    Runner& runner = runners_.at(&graph);
    Timing uncounted;  // a detector's networks are part of the search
    Timing& stages = &graph == &model->graph ? ms : uncounted;
    Laps laps(turn);
    for (size_t i = 0; i < batch.size; ++i) {
      batch.fill(i, runner.inputs[0]);
      stages.crop += laps.next();
      runner.run(turn);
      stages.network += laps.next();
      batch.read(i, runner.outputs);
      stages.decode += laps.next();
      ++stages.passes;
    }
  };
}

Result Lane::lead(const Frame& frame, Tracker& tracker, Turn& turn) {
  Laps whole(turn);
  Result result{frame};
  Timing& ms = result.ms;
  tracker.notice_cut(frame.image);
  result.people = tracker.update(estimator_->lead(frame, tracker, timed(turn, ms)), frame.image, frame.time);
  ms.total = whole.next();
  ms.search = std::max(0.0, ms.total - ms.crop - ms.network - ms.decode);
  return result;
}

void Lane::average_looks(Result& result, Turn& turn) {
  Laps whole(turn);
  for (Person& person : result.people) {
    if (model->places_own_crop && !person.given)
      model->average_looks(person, result.frame.image, timed(turn, result.ms));
  }
  result.ms.total += whole.next();
}

Result Lane::follow(const Frame& frame, const std::vector<Person>& found, Turn& turn) {
  Laps whole(turn);
  Result result{frame};
  result.people = estimator_->follow(frame, found, timed(turn, result.ms));
  result.ms.total = whole.next();
  return result;
}

}  // namespace posescope
