// This file has the session's calls, the delivery of frames, and its analysis.
#include "live/session.h"

#include "base/assign_if_changed.h"
#include "base/unlocked.h"
#include "inference/face_finder.h"
#include "live/leader.h"

namespace posescope {

using State = LaneView::State;

Session::Session(const SessionOptions& options, std::function<void()> changed)
    : engine(std::make_shared<Engine>(options.engine)),
      changed_(std::move(changed)),
      lockstep_frames_(options.player.lockstep_frames),
      lockstep_(lockstep_frames_.has_value()),
      searches_(options.pose.tracking.boxes.empty()),
      pose_(options.pose),
      tracking_{IdTracker(options.pose.tracking)} {
  player_.emplace(
      options.player, [this](const Player::Delivery& delivery) { deliver(delivery); }, changed_);
}

Session::~Session() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  while (!workers_.empty()) remove_lane(0);
  jobs_.reset();
  wake_.notify_all();
  player_.reset();
  for (const auto& worker : retired_) std::ranges::for_each(worker->threads, &std::thread::join);
}

SessionView Session::view() const {
  SessionView view{player_->status()};
  const Lock lock(mutex_);
  const bool current = newest_.serial > 0 && newest_.context.segment.source == view.player.source_number &&
                       view.player.state != PlayerStatus::State::failed;
  if (current) view.frame = newest_.context.frame;
  view.options = pose_;
  view.analysis = analysis_;
  view.settled = settled();
  view.delivered = newest_.delivery;
  if (current && replay_) {
    view.lanes = replay_->lanes();
    return view;
  }
  for (const auto& worker : workers_) {
    LaneView& lane = view.lanes.emplace_back(worker->record.view);
    lane.is_analysed = lane.id == analysed_lane_ && lane.state == State::ready;
    lane.leads = led_.analysed ? lane.is_analysed : worker.get() == leader_;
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

void Session::add_lane(const LaneSpec& spec) {
  const Lock lock(mutex_);
  if (workers_.size() == most_lanes) return;
  Worker& worker = *workers_.emplace_back(std::make_unique<Worker>(Worker{{next_lane_id_++, spec}}));
  worker.threads = {std::thread([this, &worker] { keep_loading(worker); }),
                    std::thread([this, &worker] { keep_inferring(worker); })};
  announce();
}

void Session::change_lane(size_t index, const LaneSpec& spec) {
  const Lock lock(mutex_);
  if (index >= workers_.size()) return;
  Worker& worker = *workers_[index];
  LaneView& view = worker.record.view;
  std::exchange(worker.loading, {}).cancel();
  if (view.state == State::ready) {
    worker.record.stop_loading();
    if (spec != view.spec || (worker.lane && is_outdated(*worker.lane))) view.coming = spec;
  } else {
    worker.record = {next_lane_id_++, spec};
  }
  announce();
}

void Session::cancel_loading(size_t index) {
  const Lock lock(mutex_);
  if (index >= workers_.size() || !workers_[index]->record.view.coming) return;
  Worker& worker = *workers_[index];
  std::exchange(worker.loading, {}).cancel();
  if (worker.record.view.state == State::ready)
    worker.record.stop_loading();
  else
    worker.record.fail("Cancelled. Pick the model again to go on.");
  announce();
}

void Session::remove_lane(size_t index) {
  const Lock lock(mutex_);
  if (index >= workers_.size() || (workers_.size() == 1 && !stopping_)) return;
  std::erase_if(retired_, [](const auto& worker) {
    const bool finished = worker->threads_finished == std::ssize(worker->threads);
    if (finished) std::ranges::for_each(worker->threads, &std::thread::join);
    return finished;
  });
  Worker& worker = *retired_.emplace_back(std::move(workers_[index]));
  workers_.erase(workers_.begin() + static_cast<std::ptrdiff_t>(index));
  worker.retired = true;
  worker.record = {0, {}};
  worker.loading.cancel();
  worker.inference.cancel();
  announce();
}

void Session::change_options(const std::function<void(PoseOptions&)>& change) {
  const Lock lock(mutex_);
  change(pose_);
  repeat_frame();
}

void Session::set_finding_faces(bool on) {
  const Lock lock(mutex_);
  if (!assign_if_changed(finding_faces_, on) || !on) return;
  // A replay has no lanes, and gets its faces as each frame is delivered.
  if (replay_ && !player_->status().playing) player_->seek(newest_.context.frame.index);
  repeat_frame();
}

void Session::set_corrections(const Analysis& analysis, std::vector<Correction> corrections) {
  const Lock lock(mutex_);
  if (&analysis != analysis_.get() || corrections == corrections_) return;
  const auto of_people = [](std::vector<Correction> all) {
    std::erase_if(all, std::mem_fn(&Correction::changes_measuring));
    return all;
  };
  const bool changes_the_frame = of_people(corrections) != of_people(corrections_);
  corrections_ = std::move(corrections);
  holds_analysis_ = !corrections_.empty();
  if (changes_the_frame) repeat_frame();
}

void Session::release_analysis() {
  const Lock lock(mutex_);
  holds_analysis_ = false;
  announce();
}

void Session::set_listener(Listener listener) {
  const Lock lock(mutex_);
  listener_ = std::move(listener);
}

bool Session::settled() const {
  return replay_ || std::ranges::all_of(workers_, [&](const auto& worker) {
           if (must_load(*worker)) return false;
           return worker->record.view.state == State::failed || worker->record.serial() >= newest_.serial;
         });
}

/// Brings the analysis and the leader up to date and wakes everybody, after any change to a lane.
void Session::announce() {
  update_analysis();
  catch_up_with_analysis();
  std::vector<LaneSpeed> speeds;
  std::optional<size_t> present;
  const LaneView* first = nullptr;
  bool has_earlier_lane = false;
  for (const auto& worker : workers_) {
    const LaneView& lane = worker->record.view;
    if (worker.get() == leader_ && !lockstep_) present = speeds.size();
    if (first == nullptr && lane.state == State::ready) first = &lane;
    // Who is found must not depend on which lane happens to be faster. A model that misses the known picture would
    // hide everyone from the lanes before it, even by loading sooner.
    const bool may_lead = worker->can_infer() && lane.info.detector == first->info.detector &&
                          !(lane.model->proof.failed() && has_earlier_lane);
    has_earlier_lane |= lane.state != State::failed;
    LaneSpeed& speed = speeds.emplace_back(LaneSpeed{may_lead});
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
  if (stopping_) return;
  if (delivery.segment.source != source_.source_number) {
    const PlayerStatus status = player_->status();
    if (status.source_number != delivery.segment.source) return;
    source_ = status;
    replay_ = status.result_overlay ? std::optional(Replay(status.result_overlay->result_file->header)) : std::nullopt;
    for (const auto& worker : workers_) worker->record.forget_results();
    start_analysis(nullptr, 0);
    update_analysis();
  }

  std::vector<Result> saved;
  unlocked(lock, [&, analysis = analysis_, overlay = source_.result_overlay, with_faces = finding_faces_] {
    // In lockstep the analysis goes first, so that what is shown doesn't depend on the machine.
    if (analysis && lockstep_) analysis->wait_for(INFINITY, ignore_progress);
    if (analysis) analysis->wait_briefly_for(delivery.frame.time);
    delivery.frame.captured = engine->options.clock();
    if (overlay) saved = overlay->results(delivery.frame);
    for (Result& result : saved) {
      if (with_faces) result.faces = find_faces(result.frame.image, result.people);
    }
  });
  newest_ = {{newest_.serial + 1, newest_.delivery + 1}, {delivery.frame, delivery.segment}};
  replayed_ = std::move(saved);
  show_replay();
  if (replay_ && listener_) {
    for (const LaneView& lane : replay_->lanes()) listener_(*lane.result, {source_.source_number, lane.id});
  }
  wake_.notify_all();
  // A lane that has a result shows that frame, so news of this one matters only to the others.
  if (std::ranges::any_of(workers_, [](const auto& worker) { return !worker->record.view.result; })) changed_();
  wait_in_lockstep();
}

void Session::show_replay() {
  if (!replay_ || newest_.context.segment.source != source_.source_number) return;
  std::vector<Result> results = replayed_;
  for (Result& result : results)
    apply_corrections(result, result.lane == 0 ? Correcting::ids_and_joints : Correcting::ids);
  replay_->show(results);
}

/// Gives the lanes the newest frame once more, since something that their results depend on has changed.
void Session::repeat_frame() {
  if (newest_.serial > 0) ++newest_.serial;
  show_replay();
  wake_.notify_all();
  changed_();
}

/// Starts an analysis if the source has none, or if another lane has become the first that works.
void Session::update_analysis() {
  if (stopping_ || source_.state != PlayerStatus::State::ready || holds_analysis_) return;
  Analysis::Subject subject{source_.frames_from, source_.source};
  if (replay_) {
    subject.saved_path = fs::absolute(source_.spec.path);
    subject.saved_digest = source_.results_digest;
    if (!analysis_) start_analysis(std::make_shared<Analysis>(subject, source_.result_overlay->result_file), 0);
    return;
  }
  const auto first =
      std::ranges::find_if(workers_, [](const auto& worker) { return worker->record.view.state != State::failed; });
  if (source_.source.kind != SourceKind::video || first == workers_.end()) return;
  const LaneView& lane = (*first)->record.view;
  if (lane.state != State::ready || lane.id == analysed_lane_ || !(*first)->suits(pose_.parts)) return;
  subject.lane = lane.spec;
  subject.options = pose_;
  start_analysis(std::make_shared<Analysis>(subject, (*first)->lane->info(pose_.parts)), lane.id);
  repeat_frame();
}

void Session::start_analysis(std::shared_ptr<Analysis> analysis, int64_t lane_id) {
  analysis_job_.cancel();
  analysis_ = std::move(analysis);
  analysed_lane_ = lane_id;
  corrections_.clear();
  holds_analysis_ = false;
  if (!analysis_) return;
  player_->number_by(analysis_->poses(false), source_.source_number);
  const auto work = [this, analysis = analysis_](const CancelToken& cancel) {
    analysis->work(engine, lockstep_frames_.value_or(INT64_MAX), cancel, [this] {
      const Lock lock(mutex_);
      catch_up_with_analysis();
    });
  };
  analysis_job_ = jobs_->start(work, [](const std::string&, const CancelToken&) {});  // The status holds any fault.
}

/// A paused frame that the lanes searched themselves is shown again once the analysis has reached it.
void Session::catch_up_with_analysis() {
  const bool provisional = analysis_ && !replay_ && led_.serial == newest_.serial && !led_.analysed;
  const bool same_source = led_.context.segment.source == source_.source_number;
  if (!stopping_ && provisional && same_source && analysis_->has_reached(led_.context.frame.time)) repeat_frame();
}

void Session::apply_corrections(Result& result, Correcting what) const {
  if (corrections_.empty()) return;
  change_people(result,
                [&](std::vector<Detection>& people) { correct(people, result.frame.index, corrections_, what); });
}

}  // namespace posescope
