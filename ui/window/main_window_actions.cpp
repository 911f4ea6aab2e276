// This file makes the window's menus and toolbar.
#include <QCoreApplication>
#include <QMenuBar>
#include <QMessageBox>
#include <QStatusBar>
#include <QToolBar>

#include "widgets/common/theme.h"
#include "window/keys_dialog.h"
#include "window/main_window.h"
#include "window/measure_menu.h"

namespace posescope {

void MainWindow::build_actions() {
  const auto action = [&](const QString& text, const char* shortcut, const QString& tip,
                          const std::function<void(bool)>& job) {
    QAction* made = make_action(this, text, QKeySequence(shortcut), tip);
    connect(made, &QAction::triggered, this, job);
    return made;
  };
  const auto toggle = [&](const QString& text, const char* shortcut, const QString& tip, bool& setting,
                          const std::function<void(bool)>& job) {
    QAction* made = make_toggle(this, text, QKeySequence(shortcut), tip, setting);
    connect(made, &QAction::toggled, this, job);
    return made;
  };
  const auto refresh = [this](bool) { emit state_.changed(); };
  add_lane_ = action("Add lane", "Ctrl+N", "Add a lane, up to four", [this](bool) { add_lane(); });
  remove_lane_ = action("Close last lane", "Ctrl+W", "Close the last lane",
                        [this](bool) { document_.remove_lane(view_.lanes.size() - 1); });
  compare_ = make_action(this, "Compare", Qt::Key_C, "Pause, and compare two lanes down to their layers", true);
  connect(compare_, &QAction::toggled, this, [this](bool on) {
    if (on) {
      if (present_->isChecked()) set_presenting(false);
      session_.player().set_playing(false);
    } else {
      compare_page_->abandon();
    }
    emit state_.changed();
  });
  QAction* smooth = toggle("Smooth", "F", "Smooth the joints over time", settings_.smooth, [this](bool on) {
    session_.change_options([on](PoseOptions& options) { options.smooth = on; });
  });
  QAction* show_grid = toggle("Heatmap grid", "G", "Show a heatmap for each joint", settings_.heatmap_grid, refresh);
  QAction* show_latency =
      toggle("Latency", "L", "Show the latency chart and figures", settings_.latency_panels, refresh);
  QAction* light = toggle("Light theme", "T", "Switch between dark and light", settings_.light_theme, [this](bool on) {
    apply_theme(!on);
    emit state_.changed();
  });
  QAction* full_screen = action("Full screen", "F11", "Fill the screen",
                                [this](bool) { setWindowState(windowState() ^ Qt::WindowFullScreen); });
  present_ = make_action(this, "Present", Qt::Key_F5, "Show only the pictures and large figures; Esc leaves", true);
  connect(present_, &QAction::triggered, this, [this](bool on) { set_presenting(on); });
  QAction* leave = action("Leave presentation and full screen", "Esc", "Go back to the ordinary window", [this](bool) {
    state_.draw_line->setChecked(false);
    set_presenting(false);
    setWindowState(windowState() & ~Qt::WindowFullScreen);
  });
  QAction* keys = action("Keys", "F1", "List every key", [this](bool) { show_keys(*menuBar(), this); });
  QAction* quit = action("Quit", "Ctrl+Q", "Close any recording, and quit", [this](bool) { close(); });
  QAction* about = action("About posescope", "Shift+F1", "Version and credits", [this](bool) {
    QMessageBox::about(this, "posescope",
                       "posescope " + QCoreApplication::applicationVersion() + "\n\nFrames stay on this machine.\n" +
                           qt(join_families(&Family::credit, "\n")) + "\nThe demo clip is from Sports2D.");
  });
  connect(state_.next_person, &QAction::triggered, this, &MainWindow::select_next_person);
  connect(state_.next_joint, &QAction::triggered, this, &MainWindow::isolate_next_joint);

  // A null action stands for a separator. The window holds them too, so that their keys work in full screen.
  const auto menu = [&](const QString& title, const QList<QAction*>& actions) {
    QMenu* made = menuBar()->addMenu(title);
    made->setToolTipsVisible(true);
    for (QAction* entry : actions) {
      if (entry == nullptr)
        made->addSeparator();
      else
        made->addAction(entry);
    }
    addActions(made->actions());
  };
  const QList<QAction*> toggles{state_.skeleton, state_.heatmap, state_.boxes, state_.angles, state_.mirror};
  const QList<QAction*> parts{state_.hands, state_.face, state_.world, state_.mask};
  menu("&File", source_menu_->openers() + QList<QAction*>{nullptr, saver_->snapshot, saver_->record, osc_->send,
                                                          nullptr, exporter_->export_all, exporter_->export_person,
                                                          exporter_->save_figure, exporter_->save_curve_video,
                                                          exporter_->save_results, nullptr, quit});
  menuBar()->addMenu(source_menu_);
  menu("&Play", {transport_->play, transport_->previous, transport_->next, transport_->restart, transport_->to_end,
                 nullptr, transport_->mark_in, transport_->mark_out, transport_->clear_range, nullptr, transport_->loop,
                 transport_->slower, transport_->faster});
  auto* people = new PeopleMenu(document_, state_, this);
  menuBar()->addMenu(people);
  addActions(people->actions());
  transport_->timeline->setContextMenuPolicy(Qt::ActionsContextMenu);
  transport_->timeline->addActions(people->actions().mid(2) << exporter_->export_person);
  addActions(menuBar()->addMenu(new MeasureMenu(document_, state_, this))->menu()->actions());
  menu("&Lanes", {add_lane_, remove_lane_, nullptr, compare_, smooth});
  menu("P&arts", parts + QList<QAction*>{nullptr, state_.mask_outline, state_.dim_background, state_.blur_background});
  menu("&View", toggles + QList<QAction*>{nullptr, state_.next_joint, curves_->next_chart, curves_->zoom, nullptr,
                                          state_.zoom_in, state_.zoom_out, state_.zoom_reset, nullptr, show_grid,
                                          show_latency, light, nullptr, present_, full_screen, leave});
  menu("P&rivacy", {state_.blur_faces, state_.plain_background});
  menu("&Help", {keys, about});
  build_toolbar(toggles, parts);
  build_status_bar();
}

void MainWindow::build_toolbar(const QList<QAction*>& toggles, const QList<QAction*>& parts) {
  QToolBar* bar = tools_ = addToolBar("Tools");
  bar->setMovable(false);
  bar->setIconSize({14, 14});
  auto* source = new QToolButton;
  source->setText("Source…");
  source->setToolTip("Choose a camera, file or stream (Alt+O)");
  source->setMenu(source_menu_);
  source->setPopupMode(QToolButton::InstantPopup);
  bar->addWidget(source);
  bar->addActions({add_lane_, compare_});
  bar->addSeparator();
  bar->addActions(toggles);
  bar->addSeparator();
  bar->addActions(parts);
  auto* space = new QWidget;
  space->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  bar->addWidget(space);
  bar->addActions({present_, exporter_->export_all, saver_->snapshot, saver_->record});
  static_cast<QToolButton*>(bar->widgetForAction(saver_->record))->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
}

void MainWindow::build_status_bar() {
  source_label_ = new QLabel;
  source_label_->setObjectName("muted");
  source_label_->setTextFormat(Qt::PlainText);
  source_label_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);

  auto* label = new QLabel;
  label->setObjectName("muted");
  label->setFixedWidth(116);
  auto* confidence = new QSlider(Qt::Horizontal);
  confidence->setObjectName("Confidence");
  confidence->setAccessibleName("Confidence");
  confidence->setToolTip("Hide joints that score less than this");
  confidence->setFixedWidth(76);
  confidence->setMaximum(100);
  confidence->setValue(settings_.confidence_percent);
  const auto show_percent = [label](int percent) {
    label->setText(QString(" Confidence %1").arg(percent / 100.0, 0, 'f', 2));
  };
  show_percent(settings_.confidence_percent);
  connect(confidence, &QSlider::valueChanged, this, show_percent);
  connect(confidence, &QSlider::valueChanged, &state_, &ViewState::set_confidence);

  detector_ = new NetworkPicker("Detector", listed_detectors, false);
  connect(detector_, &NetworkPicker::picked, this, [this](const ModelSpec& detector) {
    document_.change_lanes([&](LaneSpec& spec) { spec.detector = detector; });
  });

  statusBar()->setSizeGripEnabled(false);
  statusBar()->setContentsMargins(8, 0, 12, 0);
  statusBar()->addWidget(source_label_, 1);
  for (QWidget* widget : std::initializer_list<QWidget*>{detector_, label, confidence})
    statusBar()->addPermanentWidget(widget);
}

/// One detector finds the people for all lanes: that of the first lane that works.
void MainWindow::present_detector() {
  const LaneView& lane = view_.main_lane();
  const bool replay = view_.replays(), known = replay || lane.state == LaneView::State::ready;
  const ModelSpec running = known ? lane.detector_in_use : detector_for(lane.spec.model, lane.spec.detector);
  detector_->present("Detector: " + (running.empty() ? "none" : qt(model_title(running))), lane.chosen().detector,
                     running, lane.detector ? lane.detector->input_settings : std::vector<InputSetting>());
  detector_->setEnabled(!replay);
}

/// Opens the model in the lane at this place, or else in a new lane, or else in the last.
void MainWindow::open_model(const ModelSpec& model, const QPoint& place) {
  if (view_.replays()) return statusBar()->showMessage("A replay runs no model. Open a source first.", 10'000);
  const std::vector<LanePane*>& panes = pane_area_->panes();
  const auto under = std::ranges::find_if(panes, [&](const LanePane* pane) {
    return pane->isVisible() && pane->rect().contains(pane->mapFrom(this, place));
  });
  if (under != panes.end()) return (*under)->change_model(model);
  if (panes.size() == most_lanes) return panes.back()->change_model(model);
  session_.add_lane({model, view_.lanes[0].spec.backend, view_.lanes[0].spec.detector});
}

/// Adds the last lane's model, on a backend that no lane has for it yet.
void MainWindow::add_lane() {
  LaneSpec spec = view_.lanes.back().spec;
  for (const Backend& backend : all_backends()) {
    const LaneSpec candidate{spec.model, backend.name, spec.detector};
    if (backend.by_name_only || std::ranges::count(view_.lanes, candidate, &LaneView::spec) > 0 ||
        !backend.unavailable_reason().empty())
      continue;
    spec = candidate;
    if (backend.name != "reference") break;  // The reference is too slow to be the first choice.
  }
  session_.add_lane(spec);
}

void MainWindow::select_next_person() {
  if (!view_.main_lane().result) return;
  const std::vector<Detection>& people = view_.main_lane().result->people;
  const auto selected = std::ranges::find_if(
      people, [&](const Detection& person) { return person.id && person.id == state_.overlay().selected; });
  const auto next = selected == people.end() ? people.begin() : selected + 1;
  state_.select_person(next != people.end() ? next->id : std::nullopt);
}

void MainWindow::isolate_next_joint() {
  const auto& skeleton = view_.main_lane().info.skeleton;
  if (!skeleton) return;
  const int next = skeleton->find(state_.overlay().joint) + 1;
  state_.toggle_joint(next < std::ssize(skeleton->joints) ? skeleton->joints[next] : "");
}

}  // namespace posescope
