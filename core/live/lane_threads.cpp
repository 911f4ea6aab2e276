// This file has the two threads of each live lane.
#include "base/unlocked.h"
#include "inference/face_finder.h"
#include "live/live_lanes.h"

namespace posescope {

/// A lane also loads its own model again if `world` or `mask` has been switched, since those are outputs of its
/// network.
bool LiveLanes::must_load(const Worker& worker) const {
  const bool suits = worker.lane && worker.lane->model->suits(wants_.pose.parts);
  return worker.view.coming || (worker.view.state == LaneView::State::ready && !suits);
}

void LiveLanes::keep_loading(Worker& worker) {
  Lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return worker.retired || must_load(worker); });
    if (worker.retired) break;
    const CancelToken cancel = worker.loading;
    try {
      load(worker, cancel, lock);
    } catch (const std::exception& error) {
      if (cancel.cancelled()) continue;
      LaneView& view = worker.view;
      if (view.state == LaneView::State::ready && view.coming)
        view.stop_loading(fmt::format("{} could not be loaded: {}", model_title(view.coming->model), error.what()));
      else
        worker.fail(error.what());
      schedule();
      changed_();
    }
  }
}

void LiveLanes::load(Worker& worker, const CancelToken& cancel, Lock& lock) {
  LaneView& view = worker.view;
  const Progress progress = [&](const std::string& activity, double fraction) {
    const Lock held(mutex_);
    cancel.throw_if_cancelled();
    if (!view.coming) return;
    view.message = activity;
    view.progress = fraction;
    changed_();
  };
  const LaneSpec spec = view.chosen();
  // Two copies of every lane would take much memory. So only the first lane works on through a switch of parts, and
  // the new networks for hands and face wait until the old ones have gone.
  const Parts parts = view.coming ? wants_.pose.parts : wants_.pose.parts.of_the_body();
  if (!view.coming && &worker != workers_[0].get()) {
    replace_lane(worker, nullptr, lock);
    cancel.throw_if_cancelled();
  }
  std::shared_ptr<Lane> lane = unlocked(lock, [&, searches = wants_.pose.tracking.boxes.empty()] {
    std::shared_ptr<Lane> borrowed = engine_->borrow(spec, searches, progress, parts);
    borrowed->model->require_joints();
    return borrowed;
  });
  // Its working model may have failed meanwhile.
  if (cancel.cancelled() || view.state == LaneView::State::failed) return unlocked(lock, [&] { lane.reset(); });

  if (view.coming) worker.start_anew(view.state == LaneView::State::ready ? next_id_++ : view.id, spec);
  view.stop_loading();
  view.state = LaneView::State::ready;
  view.info = lane->info(wants_.pose.parts);
  view.detector_in_use = lane->detector_in_use();
  view.runs_as_on_the_cpu = lane->pose().program->reduced_share() == 0.0;
  view.model = lane->model;
  view.detector = lane->detector;
  replace_lane(worker, std::move(lane), lock);
}

/// Returns once the old lane is back in the store, since the next loading may want it again.
void LiveLanes::replace_lane(Worker& worker, std::shared_ptr<Lane> lane, Lock& lock) {
  std::swap(worker.lane, lane);
  std::exchange(worker.inference, {}).cancel();
  worker.doing = worker.done = nullptr;
  worker.began.reset();
  schedule();
  changed_();
  wake_.wait(lock, [&] { return lane.use_count() <= 1; });
  unlocked(lock, [&] { lane.reset(); });
}

void LiveLanes::keep_inferring(Worker& worker) {
  LaneState state;
  Lock lock(mutex_);
  while (!worker.retired) {
    if (!has_its_turn(worker)) {
      // While the source is paused, nothing else would notice that the lane which this one waits for is overdue.
      if (!is_pending(worker))
        wake_.wait(lock);
      else if (wake_.wait_for(lock, std::chrono::milliseconds(100)) == std::cv_status::timeout)
        schedule();
      continue;
    }
    const CancelToken cancel = worker.inference;
    if (!worker.shown) state = {};
    state.lane = worker.lane;
    try {
      infer(worker, state, cancel, lock);
    } catch (const std::exception& error) {
      if (!cancel.cancelled()) {
        if (const std::optional<LaneSpec> coming = worker.view.coming)
          worker.start_anew(next_id_++, *coming);
        else
          worker.fail(error.what());
        changed_();
      }
    }
    state.lane.reset();  // This is never its last owner: `replace_lane` waits for it.
    schedule();
  }
}

void LiveLanes::infer(Worker& worker, LaneState& state, const CancelToken& cancel, Lock& lock) {
  const std::shared_ptr<Task> task = worker.doing;
  const Priority priority = worker.group == 0 ? Priority::urgent : Priority::background;
  worker.began = engine_->options.clock();
  Result result = unlocked(lock, [&] {
    DeviceLock device_lock = engine_->lock_device(state.lane->backend, cancel, priority);
    return task->scene->process(task->round, state, device_lock);
  });
  const std::string search = state.lane->search_name();
  if (task->wants_faces && !task->faces.contains(search))
    task->faces[search] = unlocked(lock, [&] { return find_faces(result.frame.image, result.people); });
  if (task->wants_faces) result.faces = task->faces[search];
  cancel.throw_if_cancelled();

  worker.view.placement = state.lane->pose().program->placement();
  task->results[worker.view.id] = std::make_shared<Result>(std::move(result));
  worker.done = std::exchange(worker.doing, nullptr);
  worker.began.reset();
}

}  // namespace posescope
