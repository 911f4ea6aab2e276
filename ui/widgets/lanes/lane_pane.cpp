#include "widgets/lanes/lane_pane.h"

#include "base/assign_if_changed.h"
#include "base/text.h"
#include "widgets/common/theme.h"

namespace posescope {
namespace {

constexpr int pickers_left = 22, latency_width = 70, rate_width = 52, button_width = 22, control_height = 26;

Notice notice_for(const PlayerStatus& player, const LaneView& lane) {
  if (player.state == PlayerStatus::State::failed)
    return {player.spec.is_camera_or_stream() ? "No picture. Trying again…" : "This source can't be played",
            qt(player.message), -1, true};
  if (lane.state == LaneView::State::failed) return {"This lane can't run", qt(lane.message), -1, true};
  if (lane.coming) return {qt("Loading " + model_title(lane.coming->model)), qt(lane.message), lane.progress};
  if (player.state == PlayerStatus::State::opening) return {"Opening…", ""};
  if (player.state == PlayerStatus::State::empty)
    return {"Drop a video or picture here", "Or choose a camera or the demo clip under Open."};
  if (!lane.info.warning.empty()) return {"Check this model", qt(lane.info.warning), -1, true, true};
  return {};
}

/// Returns a line for each of the lane's networks that has some of these settings.
QString settings_lines(const LaneView& lane, std::string (*settings_of)(const std::vector<InputSetting>&)) {
  std::string lines;
  const auto add = [&](const ModelSpec& spec, const std::vector<InputSetting>& settings) {
    if (const std::string text = settings_of(settings); !text.empty()) lines += "\n" + model_title(spec) + text;
  };
  if (lane.model) add(lane.spec.model, lane.model->input_settings);
  if (lane.detector) add(lane.detector_in_use, lane.detector->input_settings);
  return qt(lines);
}

QString count_of(int count, const char* one, const char* many) {
  return QString::number(count) + ' ' + (count == 1 ? one : many);
}

QString describe(const Placement& placement) {
  QString buffers;
  if (placement.bound_directly) buffers = *placement.bound_directly ? " · buffers bound directly" : " · buffers copied";
  if (!placement.known) return "Core ML gave no plan" + buffers;
  return QString("planned: Neural Engine %1% · GPU %2% · CPU %3% · %4 fell back%5")
      .arg(qRound(100 * placement.neural_engine))
      .arg(qRound(100 * placement.gpu))
      .arg(qRound(100 * placement.cpu))
      .arg(placement.fallbacks.size())
      .arg(buffers);
}

void list_backends(Picker& picker) {
  std::vector<Picker::Item> unavailable;
  for (const Backend& backend : all_backends()) {
    const QString reason = qt(backend.unavailable_reason());
    if (reason.isEmpty())
      picker.add({qt(backend.title), backend.name, qt(backend.summary)});
    else
      unavailable.push_back({qt(backend.title), backend.name, qt(backend.summary), reason, "Can't run here", false});
  }
  picker.add_separator();
  for (const Picker::Item& item : unavailable) picker.add(item);
}

}  // namespace

LanePane::LanePane(Document& document, ViewState& state, size_t index, QWidget* parent)
    : QWidget(parent),
      document_(document),
      state_(state),
      index_(index),
      model_(new NetworkPicker("Model", listed_models, true)),
      backend_(new Picker("Backend", false)),
      advise_(new QToolButton),
      cancel_(new QToolButton),
      forward_(new QToolButton),
      close_(new QToolButton),
      frame_(new StudyView(document, state)) {
  setAccessibleName(QString("Lane %1").arg(index + 1));
  list_backends(*backend_);
  advise_->setObjectName("Advice");
  cancel_->setText("Cancel");
  cancel_->setObjectName("Cancel");
  cancel_->setToolTip("Stop loading. A download goes on from here next time");
  forward_->setObjectName("Move forward");
  forward_->setToolTip("Move this lane forward. The others are set against the first");
  forward_->setAccessibleName("Move this lane forward");
  close_->setObjectName("Close lane");
  close_->setToolTip("Close this lane");
  close_->setAccessibleName("Close this lane");

  for (QWidget* child : std::initializer_list<QWidget*>{model_, backend_, advise_, cancel_, forward_, close_, frame_})
    child->setParent(this);

  connect(model_, &NetworkPicker::picked, this, &LanePane::change_model);
  connect(advise_, &QToolButton::clicked, this, &LanePane::take_advice);
  connect(backend_, &QComboBox::activated, this, [this](int item) {
    spec_.backend = backend_->name_at(item);
    document_.session().lanes().change(index_, spec_);
    backend_->select(backend_title(spec_.backend), spec_.backend);
  });
  connect(cancel_, &QToolButton::clicked, this, [this] { document_.session().lanes().cancel_loading(index_); });
  connect(forward_, &QToolButton::clicked, this, [this] { document_.session().lanes().move_forward(index_); });
  connect(close_, &QToolButton::clicked, this, [this] { document_.session().lanes().remove(index_); });
  connect(frame_, &FrameView::painted, this, [this](double captured) {
    if (captured <= last_held_frame_) return;
    delays_.push_back(1e3 * (document_.session().engine->options.clock() - captured));
    if (delays_.size() > 31) delays_.pop_front();
  });
}

int LanePane::one_line_width() const {
  return pickers_left + model_->sizeHint().width() + backend_->sizeHint().width() + latency_width + rate_width +
         2 * button_width + 4;
}

void LanePane::set_style(const PaneStyle& style) {
  const PaneStyle before = std::exchange(style_, style);
  if (before.heading != style.heading || before.zoom != style.zoom) update();
  lay_out();
}

void LanePane::lay_out() {
  using enum PaneStyle::Heading;
  const bool controls = style_.heading != presentation && style_.heading != none;
  const bool among_lanes = controls && style_.heading != study, has_two_lines = style_.heading == two_lines;
  const auto place = [](QWidget* widget, bool shown, int left, int top, int right) {
    widget->setVisible(shown);
    widget->setGeometry(left, top, std::min(widget->sizeHint().width(), right - left), control_height);
    return widget->geometry().right() + 1;
  };
  const int second = style_.header() - control_height - (has_two_lines ? 3 : (style_.header() - control_height) / 2);
  const int first = has_two_lines ? 4 : second;

  // From the right come the buttons and the times. The pickers get what is left.
  int end = width() - 4;
  for (QToolButton* button : {close_, forward_}) {
    const bool shown = among_lanes && closable_ && (button == close_ || index_ > 0);
    place(button, shown, end - button_width, second, end);
    if (shown) end -= button_width;
  }
  if (!has_two_lines) end -= 4;
  const int after_backend = pickers_left + backend_->sizeHint().width();
  const bool with_rate =
      !rate_.isEmpty() && (style_.heading == one_line || (has_two_lines && after_backend <= end - rate_width));
  rate_place_ = with_rate ? QRectF(end - rate_width, second, rate_width, control_height) : QRectF();
  if (with_rate) end -= rate_width;
  const int first_end = has_two_lines ? width() - 12 : end;
  latency_place_ = QRectF(first_end - latency_width, first, latency_width, control_height);
  const int stats = among_lanes ? first_end - latency_width : first_end;

  int model_end = stats;
  if (among_lanes && !has_two_lines)
    model_end = std::max((pickers_left + stats) / 2, stats - backend_->sizeHint().width());
  const int after_model = place(model_, controls, among_lanes ? pickers_left : 4, first, model_end);
  int advice = after_model;
  if (has_two_lines)
    place(backend_, true, pickers_left, second, end);
  else if (const int after = place(backend_, among_lanes, after_model, second, stats); among_lanes)
    advice = after;
  place(advise_, controls && advice_ && advice + advise_->sizeHint().width() <= stats, advice, first, stats);
  place(cancel_, controls && loading_, first_end - cancel_->sizeHint().width(), first, first_end);
  frame_->setGeometry(0, style_.header(), width(), height() - style_.header() - style_.footer());
}

/// Only the first lane of a model offers the advice.
void LanePane::present_advice(const SessionView& view) {
  const LaneView& lane = view.lanes[index_];
  const auto first =
      std::ranges::find(view.lanes, lane.spec.model, [](const LaneView& other) { return other.spec.model; });
  advice_ = lane.model && !lane.coming && &*first == &lane
                ? advice_for(lane.spec.model, *lane.model, lane.detector_in_use)
                : std::nullopt;
  if (advice_) {
    advise_->setText(qt(advice_->label));
    advise_->setToolTip(plain_tip(qt(advice_->reason)));
  }
}

void LanePane::take_advice() {
  if (!advice_) return;
  if (advice_->detector.empty())
    state_.better_model->trigger();
  else
    document_.session().lanes().change_all(
        [detector = advice_->detector](LaneSpec& spec) { spec.detector = detector; });
}

void LanePane::present_frame(const SessionView& view) {
  const LaneView& lane = view.lanes[index_];
  const bool moves = view.player.playing && view.player.source.frames != 1;
  if (view.frame && (!moves || !lane.result || !isVisibleTo(window()))) last_held_frame_ = view.frame->captured;
  // Until a lane has poses, the video plays on in it.
  if (lane.result || !view.frame)
    bare_frame_.reset();
  else if (!bare_frame_ || bare_frame_->frame.image.data != view.frame->image.data)
    bare_frame_ = std::make_shared<Result>(Result{*view.frame});
  std::shared_ptr<const Result> shown = lane.result ? lane.result : bare_frame_;
  if (view.player.state == PlayerStatus::State::failed) shown.reset();
  Notice notice = notice_for(view.player, lane);
  if (view.shows_clip && !lane.result && notice == Notice() && document_.busy())
    notice = {.title = "Analysing…", .detail = "The analysis has not reached this frame yet.", .beside_poses = true};
  frame_->present(shown, notice, lane.behind);
  const bool has_the_documents_ids = view.shows_clip || view.player.source.kind != SourceKind::video;
  frame_->set_role(has_the_documents_ids && &lane == &view.main_lane(), !view.player.playing);
  const bool model_changed = assign_if_changed(shown_model_, lane.model.get());
  const bool spec_changed = assign_if_changed(spec_, lane.chosen());
  if (!model_changed && !spec_changed) return;
  model_->present(qt(model_title(spec_.model)), spec_.model, spec_.model,
                  lane.model && !lane.coming ? lane.model->input_settings : std::vector<InputSetting>());
  backend_->select(backend_title(spec_.backend), spec_.backend);
}

/// What differs among the lanes stands large, and the rest under it.
void LanePane::present_titles(const SessionView& view) {
  QString model = qt(model_title(spec_.model)), backend = backend_title(spec_.backend);
  bool models_differ = false, has_namesake = false, shares_its_model = false;
  for (const LaneView& other : view.lanes) {
    const bool is_another = other.spec.model != spec_.model;
    models_differ |= is_another;
    has_namesake |= is_another && other.spec.model.name == spec_.model.name;
    shares_its_model |= !is_another && other.spec.backend != spec_.backend;
  }
  const QString settings = qt(spec_.model.text.substr(spec_.model.name.size())).replace(':', ' ').trimmed();
  title_ = models_differ ? model : backend;
  subtitle_ = models_differ ? backend : model;
  if (has_namesake && !settings.isEmpty()) {
    title_ = settings;
    subtitle_ = model + " · " + backend;
  }
  if (models_differ && shares_its_model) title_ += " · " + backend;
}

void LanePane::present_verdict(const SessionView& view) {
  const LaneView& lane = view.lanes[index_];
  const bool is_starting = lane.state == LaneView::State::ready && view.frame && !view.shows_clip;
  QString people = is_starting ? "Working on its first frame…" : "";
  if (lane.result) people = count_of(static_cast<int>(lane.result->people.size()), "person", "people");
  if (lane.result && lane.result->people.empty()) people = "Nobody in view";
  verdicts_ = QStringList(2, people);
  verdict_colour_ = theme().muted;
  const QString differences = lane.agreement ? qt(lane.agreement->text()) : "";
  if (differences.isEmpty()) return;
  const LaneView& first = view.lanes[0];
  const auto runs_on = [](const LaneView& one) { return one.runs_as_on_the_cpu ? "cpu" : one.spec.backend; };
  if (lane.spec.model == first.spec.model && runs_on(lane) == runs_on(first) && lane.agreement->severity == 0) {
    verdicts_ = {people + " · The same work as the first lane, so it can't differ", people + " · Same work"};
    return;
  }
  QString relation = "Against", brief_relation;
  verdict_colour_ = theme().text;
  if (lane.spec.model == first.spec.model) {
    relation = lane.agreement->holds() ? "Agrees with" : "Differs from";
    brief_relation = lane.agreement->holds() ? "Agrees: " : "Differs: ";
    verdict_colour_ = lane.agreement->holds() ? theme().good : theme().doubtful;
  }
  const QString brief = brief_relation + qt(lane.agreement->text(true));
  verdicts_ = {people + " · " + relation + " the first lane: " + differences, people + " · " + brief, brief};
}

void LanePane::present_stats(const SessionView& view) {
  const LaneView& lane = view.lanes[index_];
  const bool replay = view.replays();
  if (!lane.result) delays_.clear();
  model_->setEnabled(!replay);
  backend_->setEnabled(!replay);
  present_advice(view);
  loading_ = lane.coming.has_value();
  closable_ = view.lanes.size() > 1 && !replay;
  if (close_->property("colour") != theme().muted) {
    forward_->setIcon(symbol_icon(Symbol::forward, theme().muted));
    close_->setIcon(symbol_icon(Symbol::close, theme().muted));
  }
  close_->setProperty("colour", theme().muted);

  const double rate = lane.latency.frames_per_second();
  latency_ = lane.result ? milliseconds(lane.latency.mean_frame().total) + " ms" : "";
  rate_ = lane.result && rate > 0 && view.player.playing ? rate_text(rate) + " fps" : "";
  lay_out();
  present_titles(view);
  present_verdict(view);
  caveat_ = !lane.info.caveat.empty();
  const QString assumed = settings_lines(lane, assumptions), found = settings_lines(lane, findings);
  const Parts lacking = lane.model ? view.options.parts.of_the_body().without(lane.model->optional_parts) : Parts();
  QStringList notes;
  if (lane.kept_after_fault()) notes << qt(lane.message);
  if (caveat_) notes << qt(lane.info.caveat);
  if (lacking != Parts()) notes << "gives no " + qt(join(lacking.names(), " or ")).replace("world", "3D");
  if (lane.placement) notes << describe(*lane.placement);
  if (!found.isEmpty()) notes << "settings set by a known picture";
  if (!assumed.isEmpty() && found.isEmpty()) notes << "input settings assumed";
  if (lane.model && !lane.model->skeleton->is_human_body) notes << "not tried on a known picture";
  if (replay) notes << "replayed from a file";
  note_ = notes.join(" · ");
  QString tip = note_ + found + assumed;
  if (lane.placement) {
    for (const std::string& name : lane.placement->fallbacks) tip += "\nfell back: " + qt(name);
  }
  setToolTip(plain_tip(tip));
  setAccessibleDescription(verdicts_[0] + ". " + note_);
  update(0, 0, width(), style_.header());
  update(0, height() - style_.footer(), width(), style_.footer());
}

void LanePane::paintEvent(QPaintEvent*) {
  if (style_.heading == PaneStyle::Heading::none) return;
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(theme().panel);
  painter.drawRoundedRect(rect(), 8, 8);
  if (style_.heading == PaneStyle::Heading::presentation)
    paint_presentation_heading(painter);
  else if (style_.heading != PaneStyle::Heading::study)
    paint_heading(painter);
  paint_footer(painter);
}

void LanePane::paint_heading(QPainter& painter) const {
  painter.setBrush(theme().lanes[index_]);
  painter.drawEllipse(QPointF(16, latency_place_.center().y()), 4.5, 4.5);
  paint_text(painter, latency_place_, latency_, typeface(16, true), theme().lanes[index_], Qt::AlignRight);
  if (!rate_place_.isEmpty()) paint_text(painter, rate_place_, rate_, typeface(12), theme().muted, Qt::AlignRight);
}

void LanePane::paint_presentation_heading(QPainter& painter) const {
  painter.save();
  painter.scale(style_.zoom, style_.zoom);
  const QRectF line(14, 8, width() / style_.zoom - 28, 40), below = QRectF(14, 46, line.width(), 20);
  constexpr double stats_width = 160;
  paint_text(painter, line, latency_, typeface(38, true), theme().lanes[index_], Qt::AlignRight);
  paint_text(painter, line.adjusted(0, 4, -stats_width, 0), title_, typeface(20, true), theme().text);
  paint_text(painter, below.adjusted(0, 0, -stats_width, 0), subtitle_, typeface(15), theme().muted);
  if (!latency_.isEmpty())
    paint_text(painter, below, rate_.isEmpty() ? "a frame" : "a frame · " + rate_, typeface(15), theme().muted,
               Qt::AlignRight);
  painter.restore();
}

void LanePane::paint_footer(QPainter& painter) const {
  painter.translate(0, height() - style_.footer());
  painter.scale(style_.zoom, style_.zoom);
  const QRectF footer(12, 0, width() / style_.zoom - 24, style_.footer() / style_.zoom);
  const QFontMetricsF bold(typeface(12, true)), plain(typeface(11));
  const auto room_for = [&](const QString& note) {
    return footer.width() - (caveat_ ? plain.horizontalAdvance(note) + 14 : 0);
  };
  // A caveat matters more than the verdict, so it never goes. It shrinks to its first word, as in "simulated".
  QString note = note_;
  if (bold.horizontalAdvance(verdicts_.value(1)) > room_for(note)) note = note_.section(':', 0, 0);
  const double room = std::max(room_for(note), footer.width() / 2);
  const auto fits = [&](const QString& text) { return bold.horizontalAdvance(text) + 2 <= room; };
  const auto fitting = std::ranges::find_if(verdicts_, fits);
  const QString verdict = fitting != verdicts_.end() ? *fitting : verdicts_.value(verdicts_.size() - 1);
  paint_text(painter, {footer.topLeft(), QSizeF(room, footer.height())}, verdict, typeface(12, true), verdict_colour_);
  const double used = std::min(bold.horizontalAdvance(verdict), room);
  paint_text(painter, footer.adjusted(used + 10, 0, 0, 0), note, typeface(11),
             caveat_ ? theme().doubtful : theme().muted, Qt::AlignRight);
}

}  // namespace posescope
