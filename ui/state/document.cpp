#include "state/document.h"

#include "base/assign_if_changed.h"

namespace posescope {
namespace {

constexpr int news_interval_ms = 250;
constexpr double kept_live_seconds = 300;  // At least this much of a camera's past is kept.
constexpr int64_t frames_between_pruning = 10'000;

}  // namespace

Document::Document(Session& session, ViewState& state) : session_(session), state_(state) {
  connect(&news_, &QTimer::timeout, this, &Document::take_news);
}

void Document::sync(const SessionView& live) {
  const PlayerStatus& player = live.player;
  const LaneView& lane = live.main_lane();
  Subject subject;
  // A screenshot's lanes get the processor to themselves first.
  if (live.frame && player.source.kind == SourceKind::video && (!session_.in_lockstep() || player.ended)) {
    if (player.result_overlay)
      subject = {player.source_number, LaneSpec()};
    else if (lane.state == LaneView::State::ready)
      subject = {player.source_number, lane.spec, session_.pose_options().smooth};
  }
  if (!subject.lane && live.frame) subject.source_number = player.source_number;
  // Parts change no id, so the corrections outlast a switch of them, and the loading that follows it.
  const bool same_people =
      subject_.lane && subject.source_number == subject_.source_number && !player.result_overlay &&
      subject_.smooth == session_.pose_options().smooth &&
      lane.spec == LaneSpec{subject_.lane->model, subject_.lane->backend, subject_.lane->detector, lane.spec.parts};
  if (same_people && lane.state == LaneView::State::loading) subject = subject_;
  if (assign_if_changed(subject_, subject)) start(live, same_people && subject.lane);
  if (!same_people || lane.state != LaneView::State::loading) view_ = live;
  if (player.source.kind == SourceKind::live) return remember_live(lane.result);
  const Frame frame = lane.result ? lane.result->frame : live.frame.value_or(Frame());
  now_ = {.index = frame.index, .time = frame.still ? static_cast<double>(frame.index) : frame.time};
}

void Document::start(const SessionView& view, bool keep_corrections) {
  job_.cancel();
  if (!keep_corrections && has_unsaved_corrections()) emit left_unsaved(work());
  const std::vector<Correction> kept = keep_corrections ? tracks_.corrections() : std::vector<Correction>();
  const PlayerStatus& player = view.player;
  analysis_.reset();
  status_ = {};
  if (!keep_corrections) saved_ = {};
  now_ = {};
  tracks_ =
      TrackTable(player.source, player.result_overlay ? player.result_overlay->result_file->header.names : Names());
  for (const Correction& correction : kept) tracks_.correct(correction);
  if (subject_.lane) {
    try {
      analysis_ = player.result_overlay ? std::make_shared<Analysis>(player.result_overlay->result_file)
                                        : std::make_shared<Analysis>(Header{player.source, {view.main_lane().info}});
    } catch (const std::exception& error) {
      emit said("The clip can't be analysed: " + qt(error.what()));
    }
  }
  if (analysis_) {
    session_.player().number_by(analysis_->result_file(), player.source_number);
    job_ = jobs_.start(
        [analysis = analysis_, engine = session_.engine, player, lane = *subject_.lane, pose = session_.pose_options(),
         frames = session_.in_lockstep() ? view.delivered : INT64_MAX](const CancelToken& cancel) {
          if (player.result_overlay)
            analysis->read(cancel);
          else
            analysis->process(engine, player.spec, lane, pose, frames, cancel);
        },
        [](const std::string&, const CancelToken&) {});  // The analysis keeps any fault in its status.
    news_.start(news_interval_ms);
  }
  QTimer::singleShot(0, this, &Document::corrected);
  adopted_ = {};
}

void Document::take_news() {
  if (!analysis_) return news_.stop();
  const Analysis::Status before = std::exchange(status_, analysis_->status());
  for (AnalysedFrame& frame : analysis_->take_frames()) tracks_.add(std::move(frame));
  if (status_.warnings.size() > before.warnings.size()) emit said(qt(status_.warnings.back()));
  if (status_.ended) {
    news_.stop();
    if (!status_.fault.empty()) emit said("The analysis stopped: " + qt(status_.fault));
    if (status_.fault.empty() && !view_.player.result_overlay && !session_.in_lockstep()) tracks_.complete();
  }
  if (status_.ended || status_.frames != before.frames) emit changed();
}

void Document::remember_live(const std::shared_ptr<const Result>& result) {
  if (!result || !assign_if_changed(remembered_, result)) return;
  // A time that goes back means that the source has reconnected.
  if (result->frame.time <= tracks_.reached()) tracks_ = TrackTable(view_.player.source);
  // Frames are numbered without those that the lane skipped, which are no gaps in what was seen.
  now_ = {.index = now_.index + 1, .time = result->frame.time};
  AnalysedFrame frame{now_.index, now_.time, samples_of(*result)};
  for (AngleSample& sample : frame.people) sample.frame = now_.index;
  tracks_.add(std::move(frame));
  if (now_.index % frames_between_pruning == 0) tracks_.forget_before(now_.time - kept_live_seconds);
}

Document::Adopted Document::adopt(const std::shared_ptr<const Result>& live, bool main) {
  const Frame& frame = live->frame;
  Result with_ids = *live, with_poses = *live;
  const bool replay = view_.player.result_overlay != nullptr,
             analysed = replay || frame.time < tracks_.reached() + same_time;
  if (!replay) {
    const ResultFile& result_file = *analysis_->result_file();
    const std::vector<Result> known =
        analysed ? result_file.results(result_file.frame_at(frame.time).value_or(frame.index)) : std::vector<Result>();
    take_ids(with_ids.people, known.empty() ? std::vector<Detection>() : known[0].people);
    change_people(with_poses, [&](std::vector<Detection>& people) {
      people = main && !known.empty() ? known[0].people : with_ids.people;
    });
    for (size_t i = 0; i < with_ids.people.size(); ++i) {
      const Detection& seen = with_ids.people[i];
      const auto same = std::ranges::find(with_poses.people, Selection::of(seen), Selection::of);
      if (same == with_poses.people.end()) continue;
      same->crop = seen.crop;
      same->heatmaps = seen.heatmaps;
      // Someone who was selected before the analysis came this far stays so.
      if (seen.id && state_.overlay().selected.provisional_id == live->people[i].id)
        QTimer::singleShot(0, this, [this, id = seen.id] { state_.select_person({id}); });
    }
  }
  for (Result* result : {&with_ids, &with_poses})
    change_people(*result, [&](std::vector<Detection>& people) {
      posescope::correct(people, frame.index, tracks_.corrections());
    });
  return {live, std::make_shared<Result>(with_ids), std::make_shared<Result>(with_poses), analysed};
}

SessionView Document::shown(SessionView view, bool live_poses) {
  if (!analysis_ || view.player.source_number != subject_.source_number) return view;
  for (size_t i = 0; i < view.lanes.size(); ++i) {
    LaneView& lane = view.lanes[i];
    if (!lane.result) continue;
    const bool main = &lane == &view.main_lane();
    Adopted& adopted = adopted_[i];
    if (adopted.live != lane.result || (!adopted.analysed && lane.result->frame.time < tracks_.reached() + same_time))
      adopted = adopt(lane.result, main);
    lane.result = live_poses ? adopted.with_ids : adopted.with_poses;
    lane.shows_angles = main || view.player.result_overlay;
  }
  return view;
}

std::optional<int> Document::person() const {
  const auto has_track = [&](std::optional<int> id) { return id && tracks_.motion().contains(*id); };
  if (const std::optional<int> selected = state_.overlay().selected.id; has_track(selected)) return selected;
  const bool someone_is_live = remembered_ && !analysis_ && !remembered_->people.empty();
  if (someone_is_live && has_track(remembered_->people[0].id)) return remembered_->people[0].id;
  return seen_longest(tracks_.motion());
}

void Document::corrected() {
  adopted_ = {};
  state_.set_names(tracks_.names());
  emit changed();
}

void Document::correct(Correction correction) {
  tracks_.correct(std::move(correction));
  corrected();
}

void Document::undo() {
  tracks_.undo();
  corrected();
}

void Document::redo() {
  tracks_.redo();
  corrected();
}

void Document::mark_saved(const Work& work) {
  if (work.analysis == analysis_) saved_ = work.corrections;
}

}  // namespace posescope
