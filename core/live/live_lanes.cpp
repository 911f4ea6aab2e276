#include "live/live_lanes.h"

#include "base/assign_if_changed.h"
#include "live/in_step.h"

namespace posescope {
namespace {

using State = LaneView::State;

/// The median of this many frames passes over a slow search, and still follows a crowd that comes in.
constexpr size_t frames_for_cost = 9;

/// Lanes that have not been timed count as this slow, so they go together and no other waits for them.
constexpr double untimed_ms = 1e9;

/// A lane falls out of step in mid-frame once it has taken this many seconds, and three times its usual time.
constexpr double patience = 0.5;

}  // namespace

void LiveLanes::Worker::stop_inferring() {
  std::exchange(inference, {}).cancel();
  doing = done = shown = nullptr;
  compared.reset();
  began.reset();
  view.forget_results();
}

void LiveLanes::Worker::start_anew(int64_t id, const LaneSpec& spec) {
  view = {.id = id, .spec = spec, .coming = spec};
  stop_inferring();
}

void LiveLanes::Worker::fail(const std::string& message) {
  start_anew(view.id, LaneSpec(view.spec));
  view.state = State::failed;
  view.stop_loading(message);
}

LiveLanes::LiveLanes(std::shared_ptr<Engine> engine, Wants wants, std::function<void()> changed, Listener listener)
    : engine_(std::move(engine)),
      changed_(std::move(changed)),
      listener_(std::move(listener)),
      wants_(std::move(wants)) {}

LiveLanes::~LiveLanes() {
  const Lock lock(mutex_);
  while (!workers_.empty()) retire(0);
}

void LiveLanes::add(const LaneSpec& spec) {
  const Lock lock(mutex_);
  if (workers_.size() == most_lanes) return;
  const std::shared_ptr<Worker> worker = workers_.emplace_back(std::make_shared<Worker>());
  worker->start_anew(next_id_++, spec);
  std::erase_if(threads_, [](const auto& thread) {
    return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  for (const auto work : {&LiveLanes::keep_loading, &LiveLanes::keep_inferring}) {
    // A future keeps its function, so the worker is moved out of that, and freed on its own thread.
    const auto run = [this, work](std::shared_ptr<Worker> own) { (this->*work)(*own); };
    threads_.push_back(std::async(std::launch::async, run, worker));
  }
  schedule();
  changed_();
}

void LiveLanes::change(size_t index, const LaneSpec& spec) {
  const Lock lock(mutex_);
  if (index >= workers_.size()) return;
  Worker& worker = *workers_[index];
  std::exchange(worker.loading, {}).cancel();
  if (worker.view.state == State::ready) {
    worker.view.stop_loading();
    if (spec != worker.view.spec || (worker.lane && is_outdated(*worker.lane))) worker.view.coming = spec;
  } else {
    worker.start_anew(next_id_++, spec);
  }
  schedule();
  changed_();
}

void LiveLanes::change_all(const std::function<void(LaneSpec&)>& edit) {
  const std::vector<LaneView> lanes = view().lanes;
  for (size_t index = 0; index < lanes.size(); ++index) {
    LaneSpec spec = lanes[index].chosen();
    edit(spec);
    if (spec != lanes[index].chosen()) change(index, spec);
  }
}

void LiveLanes::cancel_loading(size_t index) {
  const Lock lock(mutex_);
  if (index >= workers_.size() || !workers_[index]->view.coming) return;
  Worker& worker = *workers_[index];
  std::exchange(worker.loading, {}).cancel();
  if (worker.view.state == State::ready)
    worker.view.stop_loading();
  else
    worker.fail("Cancelled. Pick the model again to go on.");
  schedule();
  changed_();
}

void LiveLanes::remove(size_t index) {
  const Lock lock(mutex_);
  if (index >= workers_.size() || workers_.size() == 1) return;
  retire(index);
  schedule();
  changed_();
}

void LiveLanes::move_forward(size_t index) {
  const Lock lock(mutex_);
  if (index == 0 || index >= workers_.size()) return;
  std::swap(workers_[index - 1], workers_[index]);
  schedule();
  changed_();
}

void LiveLanes::retire(size_t index) {
  Worker& worker = *workers_[index];
  worker.retired = true;
  worker.loading.cancel();
  worker.start_anew(0, {});
  workers_.erase(workers_.begin() + static_cast<std::ptrdiff_t>(index));
  wake_.notify_all();
}

std::vector<LaneSpec> LiveLanes::specs() const {
  const Lock lock(mutex_);
  std::vector<LaneSpec> specs;
  for (const auto& worker : workers_) specs.push_back(worker->view.spec);
  return specs;
}

SessionView LiveLanes::view() const {
  const Lock lock(mutex_);
  double newest = -INFINITY;
  for (const auto& worker : workers_) {
    if (worker->view.result) newest = std::max(newest, worker->view.result->frame.captured);
  }
  SessionView view{.settled = true};
  for (const auto& worker : workers_) {
    LaneView& lane = view.lanes.emplace_back(worker->view);
    if (must_load(*worker) || is_pending(*worker)) view.settled = false;
    if (lane.result) lane.behind = newest - lane.result->frame.captured;
  }
  return view;
}

/// Whichever of the two is slower shows a frame that the other has done too.
void LiveLanes::compare_with_the_first(Worker& worker) {
  const int64_t first = workers_[0]->view.id, own = worker.view.id;
  if (assign_if_changed(worker.compared_with, first)) {
    worker.view.disagreement = {};
    worker.compared.reset();
  }
  for (const Task* task : {worker.shown.get(), workers_[0]->shown.get()}) {
    if (first == own || task == nullptr || !task->results.contains(first) || !task->results.contains(own)) continue;
    if (assign_if_changed(worker.compared, task->results.at(own)))
      worker.view.agreement =
          worker.view.disagreement.add(task->results.at(first), worker.compared, task->delivery.live);
    return;
  }
  worker.view.agreement.reset();
  worker.compared.reset();
}

void LiveLanes::want(const Wants& wants) {
  const Lock lock(mutex_);
  wants_ = wants;
  schedule();
}

void LiveLanes::deliver(const Delivery& delivery) {
  const Lock lock(mutex_);
  const std::shared_ptr<Task> last = newest_;
  const bool goes_on = last && last->delivery.source_number == delivery.source_number;
  const bool repeats = goes_on && last->delivery.number == delivery.number;
  if (repeats && last->round.options == wants_.pose && last->wants_faces == wants_.faces) return;
  const Round round{delivery.frame, wants_.pose, delivery.segment, delivery.number};
  newest_ =
      std::make_shared<Task>(Task{delivery, goes_on ? last->scene : std::make_shared<Scene>(), round, wants_.faces});
  if (assign_if_changed(source_number_, delivery.source_number)) {
    for (const auto& worker : workers_) worker->view.disagreement = {};
  }
  if (!goes_on) {
    for (const auto& worker : workers_) worker->stop_inferring();
  }
  schedule();
  // A lane that has a result shows that frame, so news of this one matters only to the others.
  const auto is_bare = [](const auto& worker) { return !worker->view.result && !worker->view.hidden; };
  if (std::ranges::any_of(workers_, is_bare)) changed_();
}

void LiveLanes::rest() {
  const Lock lock(mutex_);
  newest_ = begun_ = nullptr;
  for (const auto& worker : workers_) worker->stop_inferring();
}

/// Returns the lanes that can work, by their group.
std::map<int, std::vector<LiveLanes::Worker*>> LiveLanes::regroup() {
  std::vector<Worker*> timely;
  std::vector<LaneCost> costs;
  std::map<int, std::vector<Worker*>> groups;
  for (int own_group = most_lanes; const auto& worker : workers_) {
    if (!worker->can_infer()) continue;
    const double usual_ms = percentiles(worker->view.latency.frames(frames_for_cost)).p50;
    if (worker->began && engine_->options.clock() - *worker->began > patience + 3 * usual_ms / 1e3) {
      groups[worker->group = own_group++] = {worker.get()};
      continue;
    }
    timely.push_back(worker.get());
    costs.push_back({worker->shown ? usual_ms : untimed_ms, worker->lane->backend.device, worker->group});
  }
  const std::vector<int> numbers = groups_in_step(costs, 1e3 * newest_->delivery.interval);
  for (size_t i = 0; i < timely.size(); ++i) groups[timely[i]->group = numbers[i]].push_back(timely[i]);
  return groups;
}

/// Shows the results of each group that has finished, and gives it its next frame.
void LiveLanes::schedule() {
  wake_.notify_all();
  for (bool has_first = false; const auto& worker : workers_) {
    worker->view.hidden = wants_.only_first && has_first;
    if (worker->view.hidden) worker->stop_inferring();
    has_first |= worker->view.state != State::failed;
  }
  if (!newest_) return;
  for (const auto& [number, group] : regroup()) {
    if (std::ranges::any_of(group, [](const Worker* worker) { return worker->doing != nullptr; })) continue;
    // Slower lanes take a frame that the quickest have taken too, so that they can be compared with them.
    if (number == 0 && begun_ != newest_) {
      if (!begun_ || begun_->delivery.number != newest_->delivery.number) ++rotation_;
      begun_ = newest_;
    }
    // Whoever goes first shares the processor with the decoder and the painter, so that place goes round.
    for (size_t place = rotation_; Worker * worker : group) {
      show(*worker);
      worker->turn = place++ % group.size();
      if (worker->done != begun_) worker->doing = begun_;
    }
  }
  for (const auto& worker : workers_) compare_with_the_first(*worker);
}

void LiveLanes::show(Worker& worker) {
  if (!worker.done || worker.done->results.at(worker.view.id) == worker.view.result) return;
  LaneView& view = worker.view;
  const std::shared_ptr<const Result> result = worker.done->results.at(view.id);
  const Delivery& delivery = worker.done->delivery;
  const int64_t frames_on = worker.shown ? delivery.number - worker.shown->delivery.number : 1;
  // Frames with other parts were other work, and say nothing of the time that a frame takes now.
  if (view.result && view.result->parts != result->parts) view.latency.clear();
  if (frames_on == 0 && !view.latency.samples().empty())
    view.latency.revise_last(result->ms);
  else
    view.latency.add({engine_->options.clock(), result->ms});
  if (frames_on > 0) view.latency.dropped += frames_on - 1;
  const size_t place =
      std::ranges::find(workers_, &worker, [](const auto& one) { return one.get(); }) - workers_.begin();
  listener_(*result, {delivery.source_number, view.id, place, frames_on <= 0});
  view.result = result;
  view.info.parts = result->parts;
  worker.shown = worker.done;
  changed_();
}

bool LiveLanes::has_its_turn(const Worker& worker) const {
  const auto goes_before = [&](const auto& other) {
    return other->doing && other->group == worker.group && other->turn < worker.turn &&
           other->lane->backend.device == worker.lane->backend.device;
  };
  return worker.doing && std::ranges::none_of(workers_, goes_before);
}

}  // namespace posescope
