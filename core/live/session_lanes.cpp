// This file has the two threads of each of the session's lanes.

#include "base/assign_if_changed.h"
#include "base/scope_exit.h"
#include "base/unlocked.h"
#include "inference/face_finder.h"
#include "live/session.h"

namespace posescope {

using State = LaneView::State;

/// A lane also loads its own model again if `world` or `mask` has been switched, since those are outputs of its
/// network.
bool Session::must_load(const Worker& worker) const {
  const LaneView& view = worker.record.view;
  return view.coming || (view.state == State::ready && !worker.suits(pose_.parts));
}

bool Session::can_lead(const Worker& worker) const {
  return leader_ == &worker && !replay_ && !tracking_in_use_ && newest_.serial > led_.serial &&
         newest_.context.segment.source == source_.source_number;
}

bool Session::can_follow(const Worker& worker) const {
  return worker.can_infer() && led_.serial > worker.record.serial() &&
         led_.context.segment.source == source_.source_number;
}

void Session::keep_loading(Worker& worker) {
  Lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return worker.retired || must_load(worker); });
    if (worker.retired) break;
    const CancelToken cancel = worker.loading;
    try {
      load(worker, cancel, lock);
    } catch (const std::exception& error) {
      if (cancel.cancelled()) continue;
      const LaneView& view = worker.record.view;
      if (view.state == State::ready && view.coming)
        worker.record.stop_loading(
            fmt::format("{} could not be loaded: {}", model_title(view.coming->model), error.what()));
      else
        worker.record.fail(error.what());
    }
    announce();
  }
  ++worker.threads_finished;
}

void Session::load(Worker& worker, const CancelToken& cancel, Lock& lock) {
  LaneView& view = worker.record.view;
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
  const Parts parts = view.coming ? pose_.parts : pose_.parts.of_the_body();
  if (!view.coming && &worker != workers_[0].get()) {
    replace_lane(worker, nullptr, lock);
    cancel.throw_if_cancelled();
  }
  std::shared_ptr<Lane> lane = unlocked(lock, [&] { return engine->borrow(spec, searches_, progress, parts); });
  lane->model->require_joints();
  cancel.throw_if_cancelled();
  if (view.state == State::failed) return;  // Its working model has failed meanwhile.

  if (view.coming) {
    std::exchange(worker.inference, {}).cancel();
    worker.record = {view.state == State::ready ? next_lane_id_++ : view.id, spec};
    worker.record.stop_loading();
  } else {
    repeat_frame();
  }
  view.state = State::ready;
  view.info = lane->info(pose_.parts);
  view.detector_in_use = lane->detector_in_use();
  view.model = lane->model;
  view.detector = lane->detector;
  replace_lane(worker, std::move(lane), lock);
}

/// Returns once the old lane is back in the store, since the next loading may want it again.
void Session::replace_lane(Worker& worker, std::shared_ptr<Lane> lane, Lock& lock) {
  std::swap(worker.lane, lane);
  announce();
  wake_.wait(lock, [&] { return lane.use_count() <= 1; });
  unlocked(lock, [&] { lane.reset(); });
}

void Session::keep_inferring(Worker& worker) {
  LaneState state;
  int64_t id = 0;
  Lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return worker.retired || can_lead(worker) || can_follow(worker); });
    if (worker.retired) break;
    const CancelToken cancel = worker.inference;
    if (assign_if_changed(id, worker.record.view.id)) state = {};
    state.lane = worker.lane;
    try {
      infer(worker, state, cancel, lock);
    } catch (const std::exception& error) {
      const std::optional<LaneSpec> coming = worker.record.view.coming;
      if (!cancel.cancelled() && coming) worker.record = {next_lane_id_++, *coming};
      if (!cancel.cancelled() && !coming) worker.record.fail(error.what());
    }
    state.lane.reset();
    announce();
  }
  state.lane = std::exchange(worker.lane, nullptr);
  unlocked(lock, [&] { state.lane.reset(); });
  ++worker.threads_finished;
}

/// Spares the leader its search if the analysis has the frame, or if the frame is only being repeated.
void Session::take_known_people(Delivered& taken, Lock& lock) {
  FrameContext& context = taken.context;
  const bool repeated = led_.delivery == taken.delivery;
  if (repeated && !led_.analysed) {
    context.found = led_.context.found;
    taken.search = led_.search;
  }
  if (led_.analysed) tracking_.tracker.cut();  // It has not seen the frames that the analysis had.
  if (!analysis_) return;
  unlocked(lock, [&, analysis = analysis_, smooth = pose_.smooth] {
    taken.analysed = analysis->result_for(context.frame, smooth);
    if (!taken.analysed) return;
    context.found = analysis->result_for(context.frame, false).value().people;
    taken.search.people = taken.analysed->ms.search;
  });
}

/// Spares the analysis's own lane a frame that it has only just inferred. Hands and faces are left to the usual way,
/// since the other lanes need their crops.
std::optional<Result> Session::take_from_analysis(const Worker& worker, Delivered& taken) {
  if (lockstep_ || !taken.analysed || worker.record.view.id != analysed_lane_) return std::nullopt;
  const Parts& parts = taken.context.parts;
  if (parts != analysis_->subject.options.parts || parts != parts.of_the_body()) return std::nullopt;
  std::optional<Result> fresh = analysis_->take_fresh_result(taken.context.frame);
  if (fresh) taken.context.part_crops.emplace();
  return fresh;
}

void Session::infer(Worker& worker, LaneState& state, const CancelToken& cancel, Lock& lock) {
  const bool leads = can_lead(worker);
  // Two that always go next would leave nothing for the other lanes.
  const bool goes_next = leads && !(analysis_ && analysis_->is_awaited());
  DeviceLock device_lock = unlocked(lock, [&] {
    return engine->lock_device(state.lane->backend, cancel, goes_next ? Priority::leader : Priority::follower);
  });
  // The frame is chosen only now, after the wait for the device, so that it is the newest.
  if (cancel.cancelled() || state.lane != worker.lane || !(leads ? can_lead(worker) : can_follow(worker))) return;
  Delivered taken = leads ? newest_ : led_;
  const ScopeExit release([&] {
    if (leads) tracking_in_use_ = false;
  });
  if (leads) {
    tracking_in_use_ = true;
    taken.context.parts = pose_.parts;
    take_known_people(taken, lock);
  }
  const auto process = [&, smooth = pose_.smooth] {
    return process_frame(taken.context, state, tracking_, smooth, device_lock);
  };
  std::optional<Result> fresh = take_from_analysis(worker, taken);
  Result result = fresh ? std::move(*fresh) : unlocked(lock, process);
  if (finding_faces_ && !taken.context.faces)
    taken.context.faces = unlocked(lock, [&] { return find_faces(result.frame.image, *taken.context.found); });
  result.faces = taken.context.faces;
  if (leads) {
    taken.search.people += result.ms.search;
    taken.search.parts = result.ms.seeking_hands + result.ms.seeking_face;
    led_ = taken;
  }
  if (cancel.cancelled() || taken.context.segment.source != source_.source_number) return;

  LaneView& view = worker.record.view;
  if (taken.analysed && view.id == analysed_lane_) restore_poses(result, *taken.analysed);
  if (!taken.analysed && source_.source.kind == SourceKind::video) {
    for (Pose& person : result.people) person.id = person.id.value() + provisional_ids;
  }
  apply_corrections(result, view.id == analysed_lane_ ? Correcting::ids_and_joints : Correcting::ids);
  if (listener_ && !worker.record.has_seen(taken)) listener_(result, {source_.source_number, view.id});
  view.info.parts = result.parts;
  view.placement = state.lane->pose().program->placement();
  worker.record.add(taken, std::move(result), taken.search, engine->options.clock());
}

}  // namespace posescope
