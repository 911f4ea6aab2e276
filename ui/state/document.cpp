#include "state/document.h"

#include "base/assign_if_changed.h"
#include "base/error.h"
#include "media/fingerprint.h"
#include "models/families.h"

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

}  // namespace

Document::Document(Session& session, ViewState& state)
    : session_(session), state_(state), usual_tracking_(session.view().options.tracking) {
  connect(&news_, &QTimer::timeout, this, &Document::take_news);
}

void Document::sync(const SessionView& view) {
  // While another source opens there is no frame, and the document stays as it is.
  if (!view.frame) return;
  const bool is_video = view.player.source.kind == SourceKind::video;
  const std::shared_ptr<Analysis> analysis = is_video ? view.analysis : nullptr;
  if (assign_if_changed(source_number_, view.player.source_number) || analysis != analysis_) start(view, analysis);
  if (assign_if_changed(smooth_, view.options.smooth) && analysis_) {
    tracks_.set_smoothing(smooth_);
    QTimer::singleShot(0, this, &Document::changed);
  }
  if (assign_if_changed(range_, FrameRange{view.player.mode.first, view.player.mode.last})) emit work_changed();
  // An analysis outlasts its lane if that fails, or if the first correction is made while the next model loads.
  const bool held = analysis_ && !view.replays() && !tracks_.corrections().empty() && view.can_save() &&
                    std::ranges::none_of(view.lanes, &LaneView::is_analysed);
  if (assign_if_changed(outlasts_its_lane_, held) && held) QTimer::singleShot(0, this, &Document::may_drop_work);

  if (view.player.source.kind == SourceKind::live) return remember_live(view);
  const std::shared_ptr<const Result>& result = view.main_lane().result;
  const Frame& frame = result ? result->frame : *view.frame;
  now_ = {.index = frame.index, .time = frame.still ? static_cast<double>(frame.index) : frame.time};
}

void Document::start(const SessionView& view, std::shared_ptr<Analysis> analysis) {
  analysis_ = std::move(analysis);
  status_ = {};
  saved_ = {};
  owns_its_file_ = false;
  now_ = {};
  tracks_ = TrackTable(view.player.source);
  if (view.replays()) {
    const Header& saved = view.player.result_overlay->result_file->header;
    SourceInfo source = view.player.source;
    if (!saved.source.size.empty()) source.size = saved.source.size;
    tracks_ = TrackTable(source, saved.names, saved.measuring);
  }
  tracks_.set_smoothing(smooth_ = view.options.smooth);
  origin_ = analysis_ ? origin_of(analysis_->subject) : UnsavedWork();
  origin_.capture_rate = view.player.spec.capture_rate;
  last_save_ = origin_;
  news_.start(news_interval_ms);
  // This is called while the window refreshes, which these signals would make it do again.
  QTimer::singleShot(0, this, [this] {
    corrected();
    emit started();
    finish_restoring();
  });
}

void Document::take_news() {
  if (!analysis_) return news_.stop();
  const Analysis::Status latest = analysis_->status();
  // An analysis that has been replaced is cancelled, which is no news.
  if (!latest.fault.empty() && session_.view().analysis != analysis_) return news_.stop();
  const Analysis::Status before = std::exchange(status_, latest);
  for (AnalysedFrame& frame : analysis_->take_frames()) tracks_.add(std::move(frame));
  if (status_.warnings.size() > before.warnings.size()) emit said(qt(status_.warnings.back()));
  if (status_.ended) {
    news_.stop();
    if (!status_.fault.empty()) emit said("The analysis stopped: " + qt(status_.fault));
    if (status_.fault.empty() && !analysis_->is_saved() && !session_.in_lockstep()) tracks_.complete();
    measure_scale();
  }
  if (status_.ended || status_.frames != before.frames) emit changed();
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

bool Document::may_drop_work() {
  if (has_unsaved_corrections() && !confirm_dropping()) return false;
  session_.release_analysis();
  return true;
}

bool Document::open(const SourceSpec& source, OpenOptions options) {
  if (has_unsaved_corrections() && !confirm_dropping()) return false;
  track_with(usual_tracking_);
  options.keep_present = analysis_ && !tracks_.corrections().empty();
  session_.player().open(source, options);
  return true;
}

/// The first lane that works makes the analysis, so those after it can change freely.
bool Document::may_change_lane(size_t index) {
  const SessionView view = session_.view();
  return view.replays() || std::cmp_greater(index, &view.main_lane() - view.lanes.data()) || may_drop_work();
}

bool Document::change_lane(size_t index, const LaneSpec& spec) {
  const std::vector<LaneSpec> working = session_.lanes();
  if (index >= working.size() || (spec != working[index] && !may_change_lane(index))) return false;
  session_.change_lane(index, spec);
  return true;
}

void Document::change_lanes(const std::function<void(LaneSpec&)>& change) {
  std::map<size_t, LaneSpec> changed;
  const SessionView view = session_.view();
  for (size_t index = 0; const LaneView& lane : view.lanes) {
    LaneSpec spec = lane.chosen();
    change(spec);
    if (spec != lane.chosen()) changed[index] = spec;
    ++index;
  }
  if (changed.empty() || !may_change_lane(changed.begin()->first)) return;
  for (const auto& [index, spec] : changed) session_.change_lane(index, spec);
}

void Document::remove_lane(size_t index) {
  if (may_change_lane(index)) session_.remove_lane(index);
}

std::optional<int> Document::person() const {
  const auto has_track = [&](std::optional<int> id) { return id && tracks_.motion().contains(*id); };
  if (const std::optional<int> selected = state_.overlay().selected; has_track(selected)) return selected;
  const bool someone_is_live = remembered_ && !analysis_ && !remembered_->people.empty();
  if (someone_is_live && has_track(remembered_->people[0].id)) return remembered_->people[0].id;
  return tracks_.main_mover();
}

void Document::corrected() {
  if (analysis_) session_.set_corrections(*analysis_, tracks_.corrections());
  state_.set_names(tracks_.names());
  emit work_changed();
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

void Document::mark_saved(const fs::path& path) {
  saved_ = tracks_.corrections();
  std::error_code ignored;
  owns_its_file_ = fs::is_regular_file(path, ignored);
  if (owns_its_file_) last_save_ = {fs::absolute(path), digest_of(path), analysis_->subject.info.path};
  emit work_changed();
  emit saved(qt(last_save_.source));
}

fs::path Document::file() const {
  std::error_code ignored;
  const fs::path path = last_save_.source;
  return owns_its_file_ && fs::is_regular_file(path, ignored) && digest_of(path) == last_save_.digest ? path : "";
}

UnsavedWork Document::unsaved_work() const {
  // A saved file has its corrections built in, so it serves unless one of those has been undone since.
  const std::vector<Correction>& all = tracks_.corrections();
  const auto [undone, added] = std::ranges::mismatch(saved_, all);
  const bool after_the_save = undone == saved_.end();
  UnsavedWork work = after_the_save ? last_save_ : origin_;
  work.corrections.assign(after_the_save ? added : all.begin(), all.end());
  work.range = range_;
  return work;
}

void Document::track_with(const TrackerOptions& tracking) {
  if (session_.view().options.tracking != tracking)
    session_.change_options([&](PoseOptions& options) { options.tracking = tracking; });
}

void Document::restore(const UnsavedWork& work) {
  if (!may_drop_work()) return;
  restoring_ = work;
  track_with(work.tracking);
  if (work.lane) session_.change_lane(0, *work.lane);
  session_.player().open(SourceSpec(work.source, work.capture_rate), {.located = work.located, .range = work.range});
}

void Document::finish_restoring() {
  if (!restoring_ || !analysis_) return;
  if (origin_.source == restoring_->source && origin_.digest != restoring_->digest)
    emit said(qt(last_name(origin_.source)) + " has changed, so the unsaved corrections don't fit it");
  if (origin_.digest != restoring_->digest || origin_.lane != restoring_->lane ||
      origin_.tracking != restoring_->tracking)
    return;
  for (const Correction& correction : restoring_->corrections) tracks_.correct(correction);
  restoring_.reset();
  track_with(usual_tracking_);
  corrected();
  emit restored();
}

}  // namespace posescope
