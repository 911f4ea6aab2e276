// The window's layout, and how it follows the session.
#include "window/main_window.h"

#include <QCoreApplication>
#include <QDropEvent>
#include <QMimeData>
#include <QStatusBar>

#include "widgets/theme.h"

namespace posescope {
namespace {

constexpr int figures_interval_ms = 200;
constexpr int pane_width = 380, curves_width = 480, curves_height = 176;  // the least for each

template <class Layout>
Layout* tight(QWidget* parent) {
  auto* layout = new Layout(parent);
  layout->setContentsMargins({});
  layout->setSpacing(8);
  return layout;
}

SessionOptions preparing(SessionOptions options, FramePainter& frames) {
  options.player.prepare = [&frames](const cv::Mat& image) { frames.prepare(image); };
  return options;
}

}  // namespace

std::vector<LaneSpec> usual_lanes() {
  const bool has_engine = std::ranges::find(all_backends(), "ane", &Backend::name)->obstacle().empty();
  return {{default_model, "cpu"}, {default_model, has_engine ? "ane" : "ane-sim"}};
}

MainWindow::MainWindow(SessionOptions options, std::vector<LaneSpec> lanes, bool remember)
    : remember_(remember),
      session_(preparing(std::move(options), state_.frames),
               [this] {
                 if (!refresh_queued_.exchange(true))
                   QMetaObject::invokeMethod(this, &MainWindow::refresh_frames, Qt::QueuedConnection);
               }),
      study_(session_, state_),
      source_menu_(new SourceMenu(session_.player(), this)),
      saver_(new Saver(session_, study_, state_, this)),
      exporter_(new Exporter(session_, study_, state_, this)) {
  setAcceptDrops(true);
  setContextMenuPolicy(Qt::NoContextMenu);
  setWindowIcon(QIcon(qt(data_folder() / "posescope.png")));
  resize(1440, 810);
  build_layout();
  build_actions();
  const std::vector<LaneSpec> remembered = remember ? restore_settings() : std::vector<LaneSpec>();
  apply_theme(!light_->isChecked());
  if (lanes.empty()) lanes = remembered.empty() ? usual_lanes() : remembered;
  for (const LaneSpec& spec : lanes) session_.add_lane(spec);

  figures_timer_.setSingleShot(true);
  connect(&figures_timer_, &QTimer::timeout, this, &MainWindow::refresh_figures);
  connect(&state_, &ViewState::changed, this, &MainWindow::refresh_frames);
  connect(&study_, &Study::changed, this, &MainWindow::refresh_frames);
  const auto say = [this](const QString& message) { statusBar()->showMessage(message, 10'000); };
  connect(saver_, &Saver::said, this, say);
  connect(exporter_, &Exporter::said, this, say);
  connect(&study_, &Study::said, this, say);
  refresh_frames();
  refresh_figures();
}

MainWindow::~MainWindow() {
  if (remember_) save_settings();
  // These use the session, which as a member would end before them.
  delete saver_;
  delete exporter_;
  delete centralWidget();
}

void MainWindow::build_layout() {
  lanes_page_ = new QWidget;
  auto* lanes = tight<QHBoxLayout>(lanes_page_);
  lanes->addWidget(pane_area_ = new QWidget, 11);
  lanes->addWidget(grid_ = new HeatmapGrid(state_), 2);
  tight<QGridLayout>(pane_area_);
  // The panes are arranged to fit the window. An arrangement that is about to change must not enlarge it.
  pane_area_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  pane_area_->setMinimumSize(pane_width, 160);

  latency_row_ = new QWidget;
  auto* latency = tight<QHBoxLayout>(latency_row_);
  latency->addWidget(chart_ = new LatencyChart, 2);
  latency->addWidget(table_ = new LatencyTable, 4);
  latency_row_->setMinimumHeight(140);
  latency_row_->setMaximumHeight(260);

  setCentralWidget(new QWidget);
  auto* column = tight<QVBoxLayout>(centralWidget());
  column->setContentsMargins(10, 2, 10, 0);
  column->setSpacing(6);
  column->addWidget(lanes_page_, 4);
  column->addWidget(compare_page_ = new ComparePage(session_, state_), 4);
  column->addWidget(transport_ = new Transport(session_.player(), study_, state_));
  column->addWidget(curves_ = new CurvesPanel(session_.player(), study_, state_));
  column->addWidget(latency_row_, 1);
  saver_->prefer_page(compare_page_);
  curves_->setFixedHeight(curves_height);
  centralWidget()->setFocusPolicy(Qt::ClickFocus);
  centralWidget()->setFocus();

  statusBar()->setSizeGripEnabled(false);
  statusBar()->addPermanentWidget(source_label_ = new QLabel);
  source_label_->setObjectName("muted");
  source_label_->setTextFormat(Qt::PlainText);
  statusBar()->setContentsMargins(6, 0, 12, 2);
}

void MainWindow::open(const std::string& source) {
  if (remember_)
    source_menu_->open(source);
  else
    session_.player().open(source);
}

void MainWindow::set_dark(bool dark) { light_->setChecked(!dark); }

/// In as many columns as make the frames largest.
void MainWindow::arrange_panes() {
  const size_t count = view_.lanes.size();
  if (panes_.size() != count) pane_columns_ = 0;
  for (; panes_.size() > count; panes_.pop_back()) delete panes_.back();
  while (panes_.size() < count) panes_.push_back(new LanePane(session_, state_, panes_.size()));

  const double aspect = view_.frame ? view_.frame->image.size().aspectRatio() : 16.0 / 9;
  const auto frame_width = [&](size_t columns) {
    const double rows = std::ceil(static_cast<double>(count) / static_cast<double>(columns)),
                 room = pane_area_->width() / static_cast<double>(columns);
    return columns > 1 && room < pane_width ? 0 : std::min(room, (pane_area_->height() / rows - 74) * aspect);
  };
  size_t best = 1;
  for (size_t columns = 2; columns <= count; ++columns)
    best = frame_width(columns) > frame_width(best) ? columns : best;
  if (std::exchange(pane_columns_, best) == best) return;
  delete pane_area_->layout();
  auto* layout = tight<QGridLayout>(pane_area_);
  for (size_t i = 0; i < count; ++i) {
    const int row = static_cast<int>(i / best), column = static_cast<int>(i % best);
    layout->addWidget(panes_[i], row, column);
    layout->setRowStretch(row, 1);
    layout->setColumnStretch(column, 1);
  }
}

/// An upright video leaves room at its side, and needs all the height. There the curves take the heatmap grid's place.
void MainWindow::place_curves() {
  const int panes_width = static_cast<int>(view_.lanes.size()) * (pane_width + 8);
  const bool shown = state_.angles->isChecked(), upright = view_.frame && view_.frame->size().aspectRatio() < 1;
  const bool beside =
      shown && upright && !compare_->isChecked() && centralWidget()->width() >= panes_width + curves_width + 20;
  if (beside != (curves_->parentWidget() == lanes_page_)) {
    auto* column = static_cast<QBoxLayout*>(centralWidget()->layout());
    if (beside)
      static_cast<QBoxLayout*>(lanes_page_->layout())->addWidget(curves_, 100);
    else
      column->insertWidget(column->indexOf(latency_row_), curves_);
    curves_->setMaximumHeight(beside ? QWIDGETSIZE_MAX : curves_height);
  }
  const int wanted = static_cast<int>(view_.lanes.size()) * (lanes_page_->height() - 66) * 9 / 16;
  pane_area_->setMinimumWidth(beside ? std::clamp(wanted, panes_width, centralWidget()->width() - curves_width - 20)
                                     : pane_width);
  curves_->setVisible(shown);
  grid_->setVisible(show_grid_->isChecked() && !beside);
}

void MainWindow::refresh_frames() {
  refresh_queued_ = false;
  const SessionView live = session_.view();
  study_.follow(live);
  const SessionView before = std::exchange(view_, study_.shown(live));
  if (view_.player.source_number != before.player.source_number) state_.select_person(0);
  if (view_.player.notice != before.player.notice && !view_.player.notice.empty())
    statusBar()->showMessage(qt(view_.player.notice), 10'000);
  if (view_.player.playing && !before.player.playing) compare_->setChecked(false);

  lanes_page_->setVisible(!compare_->isChecked());
  compare_page_->setVisible(compare_->isChecked());
  place_curves();
  latency_row_->setVisible(show_latency_->isChecked());
  arrange_panes();
  for (LanePane* pane : panes_) pane->present_frame(view_);
  if (compare_->isChecked()) compare_page_->present(study_.shown(live, true));
  transport_->present(view_);
  if (view_.player.source.kind != SourceKind::live) curves_->present(view_.player);
  if (!figures_timer_.isActive()) figures_timer_.start(view_.player.playing ? figures_interval_ms : 0);
}

void MainWindow::refresh_figures() {
  std::vector<double> delays;
  for (LanePane* pane : panes_) {
    pane->present_figures(view_);
    delays.push_back(pane->paint_delay_ms());
  }
  present_detector();
  saver_->present(view_);
  exporter_->present(view_);
  grid_->present(view_.main_lane().result);
  curves_->present(view_.player);
  chart_->present(view_.lanes);
  table_->present(view_.lanes, delays);

  const bool replay = view_.player.playback != nullptr, ready = view_.player.state == PlayerStatus::State::ready;
  add_lane_->setEnabled(view_.lanes.size() < most_lanes && !replay);
  remove_lane_->setEnabled(view_.lanes.size() > 1 && !replay);
  const SourceInfo& source = view_.player.source;
  const QString name = qt(view_.frame && !view_.frame->file.empty() ? view_.frame->file : source.name);
  source_label_->setText(
      ready ? fontMetrics().elidedText(name, Qt::ElideMiddle, 360) + " · " +
                  describe_mode(view_.frame ? view_.frame->image.size() : source.size, source.fps, source.encoding) +
                  (source.damaged > 0 ? " · " + qt(describe_damage(source)) : "")
            : "");
  setWindowTitle(ready ? qt(source.name) + " – posescope" : "posescope");
}

QImage MainWindow::screenshot() {
  // The first passes settle the layout, and the time to paint.
  for (int pass = 0; pass < 2; ++pass) {
    refresh_frames();
    refresh_figures();
    QCoreApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
    grab();
  }
  return grab().toImage();
}

void MainWindow::closeEvent(QCloseEvent* event) { event->setAccepted(exporter_->may_close()); }

void MainWindow::dragEnterEvent(QDragEnterEvent* event) { event->setAccepted(event->mimeData()->hasUrls()); }

void MainWindow::dropEvent(QDropEvent* event) {
  const QUrl url = event->mimeData()->urls().value(0);
  const std::string name = (url.isLocalFile() ? url.toLocalFile() : url.toString()).toStdString();
  url.isLocalFile() && looks_like_a_model(name) ? open_model(name, event->position().toPoint()) : open(name);
}

void MainWindow::resizeEvent(QResizeEvent* event) {
  QMainWindow::resizeEvent(event);
  place_curves();
  arrange_panes();
}

}  // namespace posescope
