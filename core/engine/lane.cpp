#include "engine/lane.h"

#include "models/blazepose.h"

namespace posescope {
namespace {

/// Gives the milliseconds since it was last asked.
class Laps {
 public:
  explicit Laps(const Clock& clock) : clock_(clock), last_(clock()) {}

  double next() {
    const double now = clock_();
    return 1e3 * (now - std::exchange(last_, now));
  }

 private:
  const Clock& clock_;
  double last_;
};

}  // namespace

Runner::Runner(const Graph& graph, const Backend& backend, const CompileOptions& options)
    : program(backend.compile(graph, options)),
      inputs(tensors_for(program->inputs())),
      outputs(tensors_for(program->outputs())) {}

Lane::Lane(std::shared_ptr<const PoseModel> model, const Backend& backend, bool can_search,
           const CompileOptions& options)
    : model(std::move(model)), backend(backend), pose(this->model->graph, backend, options) {
  if (!can_search) return;
  detector_.emplace(load_detector(), backend, options);
  if (this->model->skeleton == blazepose_skeleton()) return;
  scout_model_ = load_model("blazepose");
  scout_.emplace(scout_model_->graph, backend, options);
}

Person Lane::look(const Crop& crop, const Pace& pace, Result& result) const {
  Laps laps(pace.clock);
  model->fill_input(result.frame.image, crop, pose.inputs[0]);
  result.ms.crop += laps.next();
  pose.run(pace.after_step);
  result.ms.network += laps.next();
  ++result.ms.passes;
  Person person = model->decode(pose.outputs, crop);
  result.ms.decode += laps.next();
  return person;
}

Result Lane::lead(const Frame& frame, Tracker& tracker, const Pace& pace) const {
  Laps whole(pace.clock);
  Result result{frame};
  const auto follow = [&](const Person& before) { return look(model->crop_for(before), pace, result); };
  const Vision vision{.detect =
                          [&](const Crop& tile) {
                            fill_detector_input(frame.image, tile, detector_.value().inputs[0]);
                            detector_->run(pace.after_step);
                            return decode_detections(detector_->outputs, tile);
                          },
                      .examine =
                          [&](const Crop& body) {
                            if (!scout_) return look(body, pace, result);
                            scout_model_->fill_input(frame.image, body, scout_->inputs[0]);
                            scout_->run(pace.after_step);
                            return scout_model_->decode(scout_->outputs, body);
                          },
                      .adopt = [&](const Person& found) { return scout_ ? follow(found) : found; },
                      .follow = follow,
                      .look_in = [&](const Box& box) { return look(model->crop_around(box), pace, result); }};
  result.people = tracker.update(vision, frame.image, frame.time);
  Timing& ms = result.ms;
  ms.total = whole.next();
  ms.search = std::max(0.0, ms.total - ms.crop - ms.network - ms.decode);
  return result;
}

Result Lane::follow(const Result& leader, const Pace& pace) const {
  Laps whole(pace.clock);
  Result result{leader.frame};
  for (const Person& theirs : leader.people) {
    const Crop crop = theirs.skeleton == model->skeleton ? theirs.crop
                      : theirs.given                     ? model->crop_around(*theirs.given)
                                                         : model->crop_for(theirs);
    result.people.push_back(look(crop, pace, result));
    result.people.back().id = theirs.id;
  }
  result.ms.total = whole.next();
  return result;
}

}  // namespace posescope
