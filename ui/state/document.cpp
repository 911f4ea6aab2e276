#include "state/document.h"

#include "base/assign_if_changed.h"
#include "base/error.h"
#include "kinematics/body.h"
#include "live/saving.h"
#include "media/fingerprint.h"
#include "models/families.h"
#include "offline/anchors.h"
#include "offline/carry_over.h"

namespace posescope {
namespace {

constexpr int news_interval_ms = 250;
constexpr double kept_live_seconds = 300;  // At least this much of a camera's past is kept.
constexpr int64_t frames_between_pruning = 10'000;

/// Returns what identifies an analysis's people, with no corrections yet.
UnsavedWork origin_of(const Analysis::Subject& subject) {
  if (!subject.saved_path.empty()) return {subject.saved_path, subject.saved_digest, subject.info.path};
  const LaneSpec& lane = subject.lane;
  return {.source = subject.info.path.empty() ? subject.source.text : subject.info.path.string(),
          .digest = subject.info.fingerprint.digest,
          .lane = LaneSpec{ModelSpec(lasting_name(lane.model)), lane.backend, ModelSpec(lasting_name(lane.detector))},
          .tracking = subject.options.tracking};
}

fs::file_time_type last_written(const LaneSpec& lane) {
  return std::max(lane.model.last_written(), lane.detector.last_written());
}

}  // namespace

Document::Document(Session& session, ViewState& state) : session_(session), state_(state) {
  connect(&news_, &QTimer::timeout, this, &Document::take_news);
  connect(state.picture_angles, &QAction::toggled, this, [this](bool on) {
    tracks_.set_picture_angles(on);
    corrected();
  });
}

void Document::sync(const SessionView& view) {
  // While another source opens there is no frame, and the document stays as it is.
  if (!view.frame) return;
  const bool is_video = view.player.source.kind == SourceKind::video;
  if (assign_if_changed(source_number_, view.player.source_number)) {
    weighed_lane_ = 0;
    now_ = {};
    waiting_.clear();
    start(view, is_video && view.replays() ? saved_analysis(view.player) : nullptr);
    begin_restoring(view);
  }
  // This is called while the window refreshes, which signals and questions would make it do again.
  if (assign_if_changed(shown_, view.shows_clip)) QTimer::singleShot(0, this, &Document::corrected);
  if (analysis_) analysis_->set_resting(!shown_);
  if (shown_ && !view.replays()) QTimer::singleShot(0, this, &Document::analyse);
  is_ahead_ = shown_ && !view.main_lane().result;
  if (assign_if_changed(smooth_, view.options.smooth) && analysis_) {
    tracks_.set_smoothing(smooth_);
    QTimer::singleShot(0, this, &Document::changed);
  }
  if (assign_if_changed(range_, FrameRange{view.player.mode.first, view.player.mode.last})) emit work_changed();

  if (view.player.source.kind == SourceKind::live) return remember_live(view);
  const std::shared_ptr<const Result>& result = view.main_lane().result;
  const Frame& frame = result ? result->frame : *view.frame;
  now_ = {.index = frame.index, .time = frame.still ? static_cast<double>(frame.index) : frame.time};
}

void Document::analyse() {
  const SessionView live = session_.lanes().view();
  const std::vector<const LaneView*> working = live.working_lanes();
  if (working.empty()) return;
  const LaneView* first = working[0];
  if (first->coming || first->id == weighed_lane_) return;
  const SessionView view = session_.view();
  const bool is_current = view.frame && view.player.source_number == source_number_;
  if (!is_current || view.replays() || view.player.source.kind != SourceKind::video) return;
  weighed_lane_ = first->id;
  if (analysis_ && analysis_->subject.lane == first->spec && model_written_ == last_written(first->spec)) return;
  if (may_drop_work())
    start_analysis(view, first->spec, view.options.tracking);
  else
    session_.lanes().change(0, analysis_->subject.lane);
}

void Document::start_analysis(const SessionView& view, const LaneSpec& lane, const TrackerOptions& tracking) {
  model_written_ = last_written(lane);
  const PoseOptions options{tracking, view.options.smooth, view.options.parts};
  start(view, std::make_shared<Analysis>(Analysis::Subject{view.player.spec, view.player.source, lane, options}));
}

void Document::start(const SessionView& view, std::shared_ptr<Analysis> analysis) {
  jobs_.abandon();
  analysis_ = std::move(analysis);
  status_ = {};
  saved_ = {};
  owns_its_file_ = false;
  tracks_ = TrackTable(view.player.source);
  if (view.replays()) {
    const Header& saved = view.player.result_overlay->result_file->header;
    SourceInfo source = view.player.source;
    if (!saved.source.size.empty()) source.size = saved.source.size;
    tracks_ = TrackTable(source, saved.names, saved.measuring);
  }
  tracks_.set_smoothing(smooth_ = view.options.smooth);
  tracks_.set_picture_angles(state_.picture_angles->isChecked());
  origin_ = analysis_ ? origin_of(analysis_->subject) : UnsavedWork();
  origin_.capture_rate = view.player.spec.capture_rate;
  last_save_ = origin_;
  QTimer::singleShot(0, this, [this] {
    corrected();
    emit started();
  });
  if (!analysis_) return news_.stop();
  analysis_->set_resting(!view.shows_clip);
  const auto work = [analysis = analysis_, engine = session_.engine, frames = most_frames](const CancelToken& cancel,
                                                                                           const Progress&) {
    analysis->work(engine, frames, cancel);
    return true;
  };
  jobs_.start(
      work, [this](bool) { take_news(); }, ignore_warning);  // The status holds any fault.
  news_.start(news_interval_ms);
}

void Document::take_news() {
  Analysis::Status status = analysis_->status();
  if (status.pass == Analysis::Pass::settled && is_user_deciding()) {
    status.pass = Analysis::Pass::forward;
    status.ended = false;
  }
  take(status);
}

std::optional<int> Document::catch_up(std::optional<int> id) {
  take(analysis_->status());
  if (!id || status_.pass == Analysis::Pass::forward) return id;
  return heirs_.contains(*id) ? std::optional(heirs_.at(*id)) : std::nullopt;
}

void Document::take(const Analysis::Status& status) {
  using enum Analysis::Pass;
  if (status_.ended) return;
  const Analysis::Status before = std::exchange(status_, status);
  status_.pass = forward;
  if (!analysis_->is_saved()) session_.player().number_by(analysis_->poses(false, forward), source_number_);
  if (is_ahead_ && status_.frames != before.frames) session_.player().repeat();
  for (AnalysedFrame& frame : analysis_->take_frames(forward)) tracks_.add(std::move(frame));
  if (status_.warnings.size() > before.warnings.size()) emit said(qt(status_.warnings.back()));
  finish_restoring(forward);
  if (status.pass == settled) settle();
  if (status_.ended) {
    news_.stop();
    if (!status_.fault.empty()) emit said("The analysis stopped: " + qt(status_.fault));
    if (status_.fault.empty() && !analysis_->is_saved() && status_.frames < most_frames) tracks_.complete();
    measure_scale();
    finish_restoring(settled);
  }
  if (status_.ended || status_.frames != before.frames || status_.done != before.done) emit changed();
}

/// Puts the later passes' tracks in the place of the forward pass's.
void Document::settle() {
  status_.pass = Analysis::Pass::settled;
  TrackTable settled(analysis_->subject.info);
  settled.set_smoothing(smooth_);
  settled.set_picture_angles(state_.picture_angles->isChecked());
  for (AnalysedFrame& frame : analysis_->take_frames(status_.pass)) settled.add(std::move(frame));
  const CarriedOver outcome = carry_over(std::move(tracks_), settled);
  tracks_ = std::move(settled);
  heirs_ = outcome.heirs;
  if (const std::optional<int> selected = state_.overlay().selected; selected && shown_)
    state_.select_person(catch_up(selected));
  corrected();
  if (outcome.misfits > 0)
    emit said(QString("%1 of your corrections went with a track that the whole clip shows to be no subject")
                  .arg(outcome.misfits));
}

void Document::measure_scale() {
  try {
    tracks_.measure_scale();
  } catch (const Error& error) {
    emit said(qt(error.what()));
  }
}

void Document::remember_live(const SessionView& view) {
  const std::shared_ptr<const Result>& result = view.main_lane().result;
  const bool repeated = result && remembered_ && result->frame.captured == remembered_->frame.captured;
  if (!result || repeated) return;
  remembered_ = result;
  // A time that goes back means that the source has reconnected.
  if (result->frame.time <= tracks_.reached()) tracks_ = TrackTable(view.player.source);
  // Frames are numbered without those that the lane skipped, which are no gaps in what was seen.
  now_ = {.index = now_.index + 1, .time = result->frame.time};
  AnalysedFrame frame{now_.index, now_.time, samples_of(*result)};
  for (Sample& sample : frame.people) sample.frame = now_.index;
  tracks_.add(std::move(frame));
  if (now_.index % frames_between_pruning == 0) tracks_.forget_before(now_.time - kept_live_seconds);
}

bool Document::open(const SourceSpec& source, OpenOptions options) {
  if (!may_drop_work()) return false;
  options.keep_present = analysis_ && !tracks_.corrections().empty();
  session_.player().open(source, options);
  return true;
}

bool Document::has_bodies() const {
  if (!is_shown()) return false;
  const bool is_coming = busy() && !analysis_->is_saved();
  return std::ranges::any_of(tracks_.motion(), [&](const auto& track) {
    const Pose& person = *track.second.front().body;
    return is_coming ? has_limbs(*person.skeleton) : person.measures.in_space.has_value();
  });
}

std::optional<int> Document::person() const {
  const auto has_track = [&](std::optional<int> id) { return id && tracks_.motion().contains(*id); };
  if (const std::optional<int> selected = state_.overlay().selected; has_track(selected)) return selected;
  const bool someone_is_live = remembered_ && !analysis_ && !remembered_->people.empty();
  if (someone_is_live && has_track(remembered_->people[0].id)) return remembered_->people[0].id;
  return tracks_.main_mover();
}

void Document::corrected() {
  session_.show([&](Showing& showing) {
    showing.source_number = source_number_;
    showing.analysis = analysis_;
    showing.pass = status_.pass;
    showing.excerpt = tracks_.excerpt();
  });
  state_.set_names(shown_ ? tracks_.names() : Names());
  emit work_changed();
  emit changed();
}

void Document::correct(Correction correction) {
  tracks_.correct(anchored(std::move(correction), tracks_.motion()));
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

void Document::mark_saved(const fs::path& path) {
  saved_ = tracks_.corrections();
  std::error_code ignored;
  owns_its_file_ = fs::is_regular_file(path, ignored);
  if (owns_its_file_) last_save_ = {fs::absolute(path), whole_digest_of(path), analysis_->subject.info.path};
  emit work_changed();
  emit saved(qt(last_save_.source));
}

fs::path Document::file() const {
  std::error_code ignored;
  const fs::path path = last_save_.source;
  return owns_its_file_ && fs::is_regular_file(path, ignored) && whole_digest_of(path) == last_save_.digest ? path : "";
}

UnsavedWork Document::unsaved_work() const {
  // A saved file has its corrections built in, so it serves unless one of those has been undone since.
  const std::vector<Correction>& all = tracks_.corrections();
  const auto [undone, added] = std::ranges::mismatch(saved_, all);
  const bool after_the_save = undone == saved_.end();
  UnsavedWork work = after_the_save ? last_save_ : origin_;
  work.corrections.assign(after_the_save ? added : all.begin(), all.end());
  work.range = range_;
  work.settled = status_.pass == Analysis::Pass::settled;
  return work;
}

void Document::restore(const UnsavedWork& work) {
  if (!may_drop_work()) return;
  restoring_ = work;
  state_.set_workspace(Workspace::study);
  if (work.lane) session_.lanes().change(0, *work.lane);
  session_.player().open(SourceSpec(work.source, work.capture_rate), {.located = work.located, .range = work.range});
}

void Document::begin_restoring(const SessionView& view) {
  if (!restoring_) return;
  const UnsavedWork work = *std::exchange(restoring_, std::nullopt);
  if (view.player.spec.text != work.source) return;
  if (work.lane) start_analysis(view, *work.lane, work.tracking);
  // A journal of 0.1.0 has only the sampled digest of saved results.
  if (origin_.digest == work.digest || (view.replays() && digest_of(origin_.source) == work.digest)) {
    waiting_ = work.corrections;
    waiting_pass_ = work.settled ? Analysis::Pass::settled : Analysis::Pass::forward;
    return;
  }
  const QString name = qt(last_name(work.source));
  QTimer::singleShot(0, this,
                     [this, name] { emit said(name + " has changed, so the unsaved corrections don't fit it"); });
}

/// Makes the corrections again, once the pass that they were made to has come as far as all their anchors.
void Document::finish_restoring(Analysis::Pass pass) {
  if (waiting_.empty() || pass != waiting_pass_ || !status_.fault.empty()) return;
  for (const Correction& correction : waiting_) {
    const auto is_ahead = [&](const Anchor& anchor) { return anchor.frame >= status_.frames; };
    if (!status_.ended && std::ranges::any_of(correction.anchors, is_ahead)) return;
  }
  std::vector<Correction> misfits;
  for (const Correction& correction : std::exchange(waiting_, {})) {
    // Saved results have their ids in them.
    const std::optional<Correction> fitted =
        analysis_->is_saved() ? correction : refitted(correction, tracks_.motion());
    if (!fitted)
      misfits.push_back(correction);
    else if (fitted->other != fitted->id)
      tracks_.correct(*fitted);
  }
  corrected();
  emit restored(misfits);
}

}  // namespace posescope
