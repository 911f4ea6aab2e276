#include "live/session.h"

#include <algorithm>

#include "base/assign_if_changed.h"
#include "base/unlocked.h"
#include "inference/face_finder.h"
#include "live/lane_record.h"
#include "live/leader.h"

namespace posescope {

using State = LaneView::State;

struct Session::Worker {
  LaneRecord record;
  CancelToken cancel;  // This cancels the lane's present work.
  bool retired = false, finished = false;
  std::thread thread;
};

Session::Session(const SessionOptions& options, std::function<void()> changed)
    : engine(std::make_shared<Engine>(options.engine)),
      changed_(std::move(changed)),
      lockstep_(options.player.lockstep_frames.has_value()),
      pose_(options.pose),
      tracking_{Tracker(options.pose.tracking)} {
  player_.emplace(
      options.player, [this](const Player::Delivery& delivery) { deliver(delivery); }, changed_);
}

Session::~Session() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  while (!workers_.empty()) remove_lane(0);
  wake_.notify_all();
  player_.reset();
  for (const auto& worker : retired_) worker->thread.join();
}

SessionView Session::view() const {
  SessionView view{player_->status()};
  const Lock lock(mutex_);
  const bool current = newest_.serial > 0 && newest_.context.segment.source == view.player.source_number &&
                       view.player.state != PlayerStatus::State::failed;
  if (current) view.frame = newest_.context.frame;
  view.settled = settled();
  view.delivered = newest_.serial;
  if (current && replay_) {
    view.lanes = replay_->lanes();
    return view;
  }
  for (const auto& worker : workers_) {
    LaneView& lane = view.lanes.emplace_back(worker->record.view);
    lane.leads = worker.get() == leader_;
    if (!current) lane.forget_results();
    if (lane.result && worker != workers_[0]) lane.distance = worker->record.distance_from(workers_[0]->record);
  }
  return view;
}

std::vector<LaneSpec> Session::lanes() const {
  const Lock lock(mutex_);
  std::vector<LaneSpec> specs;
  for (const auto& worker : workers_) specs.push_back(worker->record.view.spec);
  return specs;
}

PoseOptions Session::pose_options() const {
  const Lock lock(mutex_);
  return pose_;
}

void Session::add_lane(const LaneSpec& spec) {
  const Lock lock(mutex_);
  if (workers_.size() == most_lanes) return;
  Worker& worker = *workers_.emplace_back(std::make_unique<Worker>(Worker{{next_lane_id_++, spec}}));
  worker.thread = std::thread([this, &worker] { work(worker); });
  announce();
}

void Session::change_lane(size_t index, const LaneSpec& spec) {
  const Lock lock(mutex_);
  if (index >= workers_.size()) return;
  workers_[index]->record = {next_lane_id_++, spec};
  cancel_work(*workers_[index]);
}

void Session::change_lanes(const std::function<void(LaneSpec&)>& change) {
  std::vector<LaneSpec> specs = lanes();
  for (size_t i = 0; i < specs.size(); ++i) {
    const LaneSpec before = specs[i];
    change(specs[i]);
    if (specs[i] != before) change_lane(i, specs[i]);
  }
}

void Session::cancel_loading(size_t index) {
  const Lock lock(mutex_);
  if (index >= workers_.size() || workers_[index]->record.view.state != State::loading) return;
  workers_[index]->record.fail("Cancelled. Pick the model again to go on.");
  cancel_work(*workers_[index]);
}

void Session::remove_lane(size_t index) {
  const Lock lock(mutex_);
  if (index >= workers_.size() || (workers_.size() == 1 && !stopping_)) return;
  std::erase_if(retired_, [](const auto& worker) {
    if (worker->finished) worker->thread.join();
    return worker->finished;
  });
  Worker& worker = *retired_.emplace_back(std::move(workers_[index]));
  workers_.erase(workers_.begin() + static_cast<std::ptrdiff_t>(index));
  worker.retired = true;
  worker.record = {0, {}};
  cancel_work(worker);
}

void Session::set_smoothing(bool on) {
  const Lock lock(mutex_);
  pose_.smooth = on;
}

void Session::set_finding_faces(bool on) {
  Lock lock(mutex_);
  if (!assign_if_changed(finding_faces_, on)) return;
  wake_.notify_all();
  const std::optional<int64_t> replayed = replay_ ? std::optional(newest_.context.frame.index) : std::nullopt;
  lock.unlock();
  // A replay gets its faces as each frame is delivered, so a paused one needs its frame again.
  if (on && replayed && !player_->status().playing) player_->seek(*replayed);
}

void Session::set_listener(Listener listener) {
  const Lock lock(mutex_);
  listener_ = std::move(listener);
}

bool Session::settled() const {
  return replay_ || std::ranges::all_of(workers_, [&](const auto& worker) {
           const State state = worker->record.view.state;
           return state == State::failed ||
                  (state == State::ready && worker->record.serial() >= newest_.serial && !lacks_faces(*worker));
         });
}

bool Session::can_lead(const Worker& worker) const {
  return leader_ == &worker && !replay_ && !tracking_in_use_ && newest_.serial > led_.serial;
}

bool Session::can_follow(const Worker& worker) const {
  return worker.record.view.state == State::ready && led_.serial > worker.record.serial() &&
         led_.context.segment.source == newest_.context.segment.source;
}

bool Session::lacks_faces(const Worker& worker) const {
  return finding_faces_ && worker.record.view.result && !worker.record.view.result->faces;
}

void Session::cancel_work(Worker& worker) {
  std::exchange(worker.cancel, {}).cancel();
  announce();
}

/// Chooses the leader anew and wakes everybody, after any change to a lane.
void Session::announce() {
  std::vector<LaneSpeed> speeds;
  std::optional<size_t> present;
  const LaneView* first = nullptr;
  for (const auto& worker : workers_) {
    const LaneView& lane = worker->record.view;
    if (worker.get() == leader_ && !lockstep_) present = speeds.size();
    if (first == nullptr && lane.state == State::ready) first = &lane;
    // Who is found must not depend on which lane happens to be faster.
    LaneSpeed& speed =
        speeds.emplace_back(LaneSpeed{lane.state == State::ready && lane.info.detector == first->info.detector});
    // In lockstep the first lane leads, so that the poses don't depend on the machine.
    if (speed.ready && !lockstep_)
      speed = {true, lane.model->graph.flops(), lane.latency.network().p50, lane.latency.samples().size()};
  }
  const std::optional<size_t> chosen = choose_leader(speeds, present);
  leader_ = chosen ? workers_[*chosen].get() : nullptr;
  wake_.notify_all();
  if (!stopping_) changed_();
}

void Session::deliver(Player::Delivery delivery) {
  Lock lock(mutex_);
  const auto wait_in_lockstep = [&] { wake_.wait(lock, [&] { return !lockstep_ || stopping_ || settled(); }); };
  wait_in_lockstep();
  delivery.frame.captured = engine->options.clock();
  std::vector<Result> recorded;
  if (delivery.result_overlay) {
    unlocked(lock, [&, with_faces = finding_faces_] {
      recorded = delivery.result_overlay->results(delivery.frame);
      for (Result& result : recorded) {
        if (with_faces) result.faces = find_faces(result.frame.image, result.people);
      }
    });
  }

  if (delivery.segment.source != newest_.context.segment.source) {
    replay_ =
        delivery.result_overlay ? std::optional(Replay(delivery.result_overlay->result_file->header)) : std::nullopt;
    for (const auto& worker : workers_) worker->record.forget_results();
  }
  newest_ = {newest_.serial + 1, {delivery.frame, delivery.segment}};
  if (replay_) {
    replay_->show(recorded);
    for (const LaneView& lane : replay_->lanes()) {
      if (listener_) listener_(*lane.result, {delivery.segment.source, lane.id});
    }
  }
  wake_.notify_all();
  // A lane that has a result shows that frame, so news of this one matters only to the others.
  if (std::ranges::any_of(workers_, [](const auto& worker) { return !worker->record.view.result; })) changed_();
  wait_in_lockstep();
}

void Session::work(Worker& worker) {
  LaneState state;
  Lock lock(mutex_);
  const auto must_load = [&] { return worker.record.view.state == State::loading; };
  const auto has_frame = [&] { return can_lead(worker) || can_follow(worker); };
  while (true) {
    wake_.wait(lock, [&] { return worker.retired || must_load() || has_frame() || lacks_faces(worker); });
    if (worker.retired) break;
    const CancelToken cancel = worker.cancel;
    try {
      if (must_load())
        load(worker, state, cancel, lock);
      else if (has_frame())
        process(worker, state, cancel, lock);
      else
        add_faces(worker, lock);
    } catch (const std::exception& error) {
      if (!cancel.cancelled()) worker.record.fail(error.what());
    }
    announce();
  }
  unlocked(lock, [&] { state = {}; });
  worker.finished = true;
}

void Session::load(Worker& worker, LaneState& state, const CancelToken& cancel, Lock& lock) {
  LaneView& view = worker.record.view;
  const Progress progress = [&](const std::string& activity, double fraction) {
    const Lock held(mutex_);
    cancel.throw_if_cancelled();
    view.message = activity;
    view.progress = fraction;
    changed_();
  };
  unlocked(lock, [&, spec = view.spec, can_search = pose_.tracking.boxes.empty()] {
    state = {};  // The old lane goes back to the store first, since it may be the one that is wanted.
    state.lane = engine->borrow(spec, can_search, progress);
    state.lane->model->require_joints();
  });
  cancel.throw_if_cancelled();
  view = {.id = view.id,
          .spec = view.spec,
          .state = State::ready,
          .info = state.lane->info(),
          .detector_in_use = state.lane->detector_in_use(),
          .model = state.lane->model,
          .detector = state.lane->detector};
}

void Session::process(Worker& worker, LaneState& state, const CancelToken& cancel, Lock& lock) {
  const bool leads = can_lead(worker);
  DeviceLock device_lock = unlocked(lock, [&] {
    return engine->lock_device(state.lane->backend, cancel, leads ? Priority::leader : Priority::follower);
  });
  // The frame is chosen only now, after the wait for the device, so that it is the newest.
  if (cancel.cancelled() || !(leads ? can_lead(worker) : can_follow(worker))) return;
  Delivered taken = leads ? newest_ : led_;
  if (leads) tracking_in_use_ = true;
  const ScopeExit release([&] {
    if (leads) tracking_in_use_ = false;
  });
  Result result = unlocked(
      lock, [&, smooth = pose_.smooth] { return process_frame(taken.context, state, tracking_, smooth, device_lock); });
  if (finding_faces_ && !taken.context.faces)
    taken.context.faces = unlocked(lock, [&] { return find_faces(result.frame.image, *taken.context.found); });
  result.faces = taken.context.faces;
  if (leads) led_ = taken;

  const int64_t source = taken.context.segment.source;
  if (cancel.cancelled() || source != newest_.context.segment.source) return;
  if (listener_) listener_(result, {source, worker.record.view.id});
  worker.record.view.placement = state.lane->pose().program->placement();
  worker.record.add(taken.serial, std::move(result), engine->options.clock());
}

/// Finds the faces for a result that was made before privacy was switched on, and stays on show.
void Session::add_faces(Worker& worker, Lock& lock) {
  const std::shared_ptr<const Result> shown = worker.record.view.result;
  auto searched = std::make_shared<Result>(*shown);
  searched->faces = unlocked(lock, [&] { return find_faces(shown->frame.image, shown->people); });
  if (worker.record.view.result == shown) worker.record.view.result = std::move(searched);
}

}  // namespace posescope
