// This file keeps the window up to date with the session.
#include "window/main_window.h"

#include <QCoreApplication>
#include <QDropEvent>
#include <QMenuBar>
#include <QMimeData>
#include <QScreen>
#include <QStatusBar>
#include <QToolBar>

#include "models/default_model.h"
#include "widgets/common/theme.h"
#include "window/dropped_files.h"
#include "window/stage_controls.h"

namespace posescope {
namespace {

constexpr int stats_interval_ms = 200;

Settings with_some_lanes(Settings settings) {
  if (settings.lanes.empty()) settings.lanes = {{default_model(), "cpu"}, {default_model(), usual_peer().name}};
  return settings;
}

SessionOptions session_options(SessionOptions options, const Settings& settings, FramePainter& frames) {
  options.pose.smooth = settings.smooth;
  options.pose.parts = settings.parts;
  options.prepare = [&frames](const cv::Mat& image) { frames.prepare(image); };
  return options;
}

}  // namespace

MainWindow::MainWindow(SessionOptions options, const Settings& settings, bool remember)
    : remember_(remember),
      at_launch_(with_some_lanes(settings)),
      settings_(at_launch_),
      state_(settings_),
      session_(session_options(std::move(options), settings, state_.frames),
               [this] {
                 if (!refresh_queued_.exchange(true))
                   QMetaObject::invokeMethod(this, &MainWindow::refresh_frames, Qt::QueuedConnection);
               }),
      document_(session_, state_),
      source_menu_(new SourceMenu(document_, this)),
      capture_(new Capture(session_, state_, this)),
      exporter_(new Exporter(session_, document_, state_, this)),
      reporter_(new Reporter(session_, *exporter_, state_, this)),
      keeper_(new WorkKeeper(document_, *exporter_, remember, this)),
      osc_(new OscSender(session_, state_, this)) {
  setAcceptDrops(true);
  setContextMenuPolicy(Qt::NoContextMenu);
  setWindowIcon(QIcon(qt(data_folder() / "posescope.png")));
  const QSize usual(1440, 810), title_bar(0, 40);
  resize(remember ? usual.boundedTo(screen()->availableSize() - title_bar) : usual);
  build_layout();
  build_actions();
  new StageControls(state_, capture_->record, this);
  restoreGeometry(settings_.geometry);
  for (Divider* divider : findChildren<Divider*>()) divider->chosen = settings_.panel_sizes[divider->objectName()];
  apply_theme(!settings_.light_theme);
  connect(state_.light_theme, &QAction::toggled, this, [](bool on) { apply_theme(!on); });
  for (const LaneSpec& spec : settings_.lanes) session_.lanes().add(spec);

  stats_timer_.setSingleShot(true);
  connect(&stats_timer_, &QTimer::timeout, this, &MainWindow::refresh_stats);
  connect(&state_, &ViewState::workspace_changed, this, &MainWindow::enter_workspace);
  connect(&state_, &ViewState::changed, this, &MainWindow::refresh_frames);
  connect(&document_, &Document::changed, this, &MainWindow::refresh_frames);
  connect(capture_, &Capture::said, this, &MainWindow::say);
  connect(exporter_, &Exporter::said, this, &MainWindow::say);
  connect(&document_, &Document::said, this, &MainWindow::say);
  connect(keeper_, &WorkKeeper::said, this, &MainWindow::say);
  connect(osc_, &OscSender::said, this, &MainWindow::say);
  connect(offer_, &ModelOffer::said, this, &MainWindow::say);
  const auto explain_privacy = [this] {
    say(state_.privacy() == Privacy::faces
            ? "Only the bodies of those who are found stay sharp, also in all that is saved."
            : "");
  };
  explain_privacy();
  connect(&state_, &ViewState::privacy_changed, this, [this, explain_privacy] {
    if (remember_) store_privacy(state_.privacy());
    explain_privacy();
  });
  enter_workspace();
  refresh_stats();
}

MainWindow::~MainWindow() {
  if (filled_to_present_) setWindowState(windowState() & ~Qt::WindowFullScreen);
  if (remember_) store_settings();
  // These use the session, which as a member would end before them.
  delete keeper_;
  delete capture_;
  delete exporter_;
  delete osc_;
  delete centralWidget();
}

void MainWindow::store_settings() {
  settings_.lanes = session_.lanes().specs();

  if (remember_geometry_) settings_.geometry = saveGeometry();
  for (const Divider* divider : findChildren<Divider*>())
    settings_.panel_sizes[divider->objectName()] = divider->chosen;
  store_changes(at_launch_, settings_);
}

void MainWindow::resize_for_this_launch(QSize size) {
  remember_geometry_ = false;
  setWindowState(Qt::WindowNoState);  // The window may have been left full screen.
  resize(size);
}

void MainWindow::open(const SourceSpec& source) {
  if (remember_)
    source_menu_->open(source);
  else
    document_.open(source);
}

void MainWindow::enter_workspace() {
  const Workspace workspace = state_.workspace();
  const bool presenting = workspace == Workspace::present, fills = presenting && remember_geometry_ && !isFullScreen();
  if (fills || filled_to_present_) setWindowState(windowState().setFlag(Qt::WindowFullScreen, fills));
  filled_to_present_ = fills;
  for (QWidget* widget : std::initializer_list<QWidget*>{tools_, statusBar()}) widget->setVisible(!presenting);
  if (!menuBar()->isNativeMenuBar()) menuBar()->setVisible(!presenting);
  for (const auto& [owner, tool] : workspace_tools_) tool->setVisible(owner == workspace);
  centralWidget()->setFocus();  // Otherwise a control that is hidden now would pass the focus to any other.
  if (workspace != Workspace::lanes) compare_->setChecked(false);
  refresh_frames();
}

void MainWindow::say(const QString& message) { statusBar()->showMessage(message, 10'000); }

void MainWindow::tell_of_faults(const SessionView& before) {
  const PlayerStatus& player = view_.player;
  if (!player.notice.empty() && (player.notice != before.player.notice || player.attempts != before.player.attempts))
    say(qt(player.notice));
  for (size_t i = 0; i < std::min(view_.lanes.size(), before.lanes.size()); ++i) {
    if (view_.lanes[i].kept_after_fault() && view_.lanes[i].message != before.lanes[i].message)
      say(qt(view_.lanes[i].message));
  }
}

void MainWindow::say_what_is_shown() {
  session_.show([this](Showing& showing) {
    showing.pose.smooth = settings_.smooth;
    showing.pose.parts = state_.parts();
    showing.faces = state_.privacy() == Privacy::faces;
    showing.only_first = state_.shows_one_lane();
    showing.studies = state_.workspace() == Workspace::study;
    showing.heatmaps = showing.studies && state_.heatmap->isChecked();
  });
}

void MainWindow::refresh_frames() {
  refresh_queued_ = false;
  say_what_is_shown();
  const SessionView before = std::exchange(view_, session_.view());
  document_.sync(view_);
  tell_of_faults(before);
  const bool has_other_ids =
      view_.player.source_number != before.player.source_number || view_.shows_clip != before.shows_clip;
  if (has_other_ids) state_.select_person({});
  if (view_.replays() && view_.player.result_overlay != before.player.result_overlay)
    state_.add_parts(view_.player.result_overlay->result_file->header.parts());
  if (view_.player.playing && !before.player.playing) compare_->setChecked(false);

  if (compare_->isChecked()) compare_page_->present(view_);
  std::vector<const Result*> results;
  for (const LaneView* lane : view_.working_lanes()) results.push_back(lane->result.get());
  state_.keep_in_view(compare_->isChecked() ? compare_page_->results() : results);
  pane_area_->present(view_);
  place_panels();
  world_->present(view_.main_lane().result, shows_body() ? WorldView::Shown::fitted_body : WorldView::Shown::estimate);
  transport_->present(view_);
  if (view_.player.source.kind != SourceKind::live) curves_->present(view_.player);
  if (!stats_timer_.isActive()) stats_timer_.start(view_.player.playing ? stats_interval_ms : 0);
}

void MainWindow::refresh_stats() {
  std::vector<double> delays;
  for (LanePane* pane : pane_area_->panes()) {
    pane->present_stats(view_);
    delays.push_back(pane->paint_delay_ms());
  }
  present_detector();
  offer_->present(view_, state_.workspace() == Workspace::present);
  capture_->present(view_);
  exporter_->present(view_);
  reporter_->present(view_);
  keeper_->present(view_.player);
  grid_->present(view_.lanes);
  transport_->timeline->present_disagreement(view_, transport_->compares(view_));
  curves_->present(view_.player);
  chart_->present(view_.lanes);
  table_->present(view_.lanes, delays);
  offer_actions();

  const bool ready = view_.player.state == PlayerStatus::State::ready;
  const SourceInfo& source = view_.player.source;
  const QString name = qt(view_.frame && !view_.frame->file.empty() ? view_.frame->file : source.name);
  const cv::Size size = view_.frame ? view_.frame->image.size() : source.size;
  QString label = fontMetrics().elidedText(name, Qt::ElideMiddle, 360) + " · " +
                  describe_mode(size, source.played_fps(), source.encoding);
  if (source.slow_motion != SlowMotion()) label += " · " + qt(describe_slow_motion(source));
  if (source.damaged > 0) label += " · " + qt(describe_damage(source));
  source_label_->setText(ready ? label : "");
  setWindowTitle(ready ? qt(source.name) + " – posescope" : "posescope");
}

void MainWindow::step_through(const SourceSpec& source, int64_t frames, const CancelToken& cancel) {
  QTimer looking;  // A signal wakes no event loop.
  looking.start(50);
  const auto settle = [&] {
    for (refresh_frames(); !view_.settled || (document_.is_shown() && document_.busy()); refresh_frames()) {
      cancel.throw_if_cancelled();
      QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
    }
  };
  settle();
  document_.most_frames = frames;
  document_.open(source, {.paused = true});
  settle();
  if (view_.shows_clip) document_.analyse();
  settle();
  for (int64_t shown = -1; view_.frame && view_.frame->index > shown && view_.delivered < frames; settle()) {
    shown = view_.frame->index;
    if (shown < view_.player.last_frame()) session_.player().skip(1);
  }
}

QImage MainWindow::screenshot() {
  // The first passes settle the layout, and the time to paint.
  for (int pass = 0; pass < 2; ++pass) {
    refresh_frames();
    refresh_stats();
    QCoreApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
    grab();
  }
  return grab().toImage();
}

void MainWindow::closeEvent(QCloseEvent* event) { event->setAccepted(keeper_->may_close()); }

void MainWindow::dragEnterEvent(QDragEnterEvent* event) { event->setAccepted(event->mimeData()->hasUrls()); }

void MainWindow::dropEvent(QDropEvent* event) {
  const QList<QUrl> urls = event->mimeData()->urls();
  const std::string first = urls.value(0).toLocalFile().toStdString();
  if (!first.empty() && looks_like_a_model(first)) return open_model(ModelSpec(first), event->position().toPoint());
  const std::vector<SourceSpec> sources = dropped_sources(urls, [this](const std::string& fault) { say(qt(fault)); });
  if (sources.size() == 1) open(sources[0]);
  // The program that they were dragged from waits until the drop has returned.
  if (sources.size() > 1) QTimer::singleShot(0, this, [this, sources] { exporter_->ask_and_export_each(sources); });
}

void MainWindow::resizeEvent(QResizeEvent* event) {
  QMainWindow::resizeEvent(event);
  place_panels();
}

}  // namespace posescope
