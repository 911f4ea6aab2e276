// This file makes the window's menus and toolbar.
#include <QBoxLayout>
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
  add_lane_ = action("Add lane", "Ctrl+N", "Add a lane, up to four", [this](bool) { add_lane(); });
  remove_lane_ = action("Close last lane", "Ctrl+W", "Close the last lane",
                        [this](bool) { session_.lanes().remove(view_.lanes.size() - 1); });
  compare_ = make_action(this, "Compare", Qt::Key_C, "Pause, and compare two lanes down to their layers", true);
  connect(compare_, &QAction::toggled, this, [this](bool on) {
    if (on) {
      state_.set_workspace(Workspace::lanes);
      session_.player().set_playing(false);
    } else {
      compare_page_->leave();
    }
    refresh_frames();
  });
  connect(compare_page_->back, &QToolButton::clicked, compare_, &QAction::toggle);
  connect(transport_->worst_frame, &QAction::triggered, this, [this] {
    compare_->setChecked(true);
    compare_page_->open_next_worst(session_.view());
  });
  connect(transport_->timeline, &Timeline::picked, this, [this](const WorstFrame& frame) {
    compare_->setChecked(true);
    compare_page_->open(frame);
  });
  connect(state_.latency, &QAction::triggered, this, [this](bool on) {
    if (on && state_.workspace() == Workspace::lanes && !compare_->isChecked() && latency_row_->isHidden())
      say("The figures come back when the window has room for them and the pictures.");
  });
  // A presentation takes these without ending, but in Study their effect could not be seen.
  for (const QAction* of_lanes : {add_lane_, remove_lane_, state_.heatmap_grid, state_.latency}) {
    connect(of_lanes, &QAction::triggered, this, [this] {
      if (state_.workspace() == Workspace::study) state_.set_workspace(Workspace::lanes);
    });
  }
  QAction* full_screen = action("Full screen", "F11", "Fill the screen",
                                [this](bool) { setWindowState(windowState() ^ Qt::WindowFullScreen); });
  QAction* leave = action("Leave presentation and full screen", "Esc", "Go back to the ordinary window", [this](bool) {
    state_.draw_line->setChecked(false);
    state_.stop_presenting();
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
    return made;
  };
  const QMenu* file =
      menu("&File", source_menu_->actions() + QList<QAction*>{nullptr, exporter_->save, exporter_->save_as,
                                                              exporter_->open_export, nullptr, capture_->snapshot,
                                                              capture_->record, osc_->send, nullptr, quit});
  connect(file, &QMenu::aboutToShow, source_menu_, &SourceMenu::list_cameras_and_recent);
  menu("&Play", {transport_->play, transport_->previous, transport_->next, transport_->restart, transport_->to_end,
                 nullptr, transport_->mark_in, transport_->mark_out, transport_->clear_range, nullptr, transport_->loop,
                 transport_->slower, transport_->faster});
  workspace_tools_.emplace(
      Workspace::lanes,
      menu("&Lanes", {add_lane_, remove_lane_, nullptr, compare_, transport_->worst_frame, state_.heatmap_grid,
                      state_.next_joint, state_.latency, state_.more_figures, nullptr, reporter_->report})
          ->menuAction());
  auto* people = new PeopleMenu(document_, state_, this);
  auto* measure = new MeasureMenu(document_, state_, this);
  connect(people, &PeopleMenu::said, this, &MainWindow::say);
  connect(measure, &MeasureMenu::said, this, &MainWindow::say);
  measure->addActions({curves_->next_chart, curves_->zoom});
  for (QMenu* of_study : std::initializer_list<QMenu*>{people, measure}) {
    workspace_tools_.emplace(Workspace::study, menuBar()->addMenu(of_study));
    addActions(of_study->actions());
  }
  transport_->timeline->setContextMenuPolicy(Qt::ActionsContextMenu);
  transport_->timeline->addActions(people->actions().mid(2) << exporter_->open_export);
  QMenu* show = menu(
      "&Show", {state_.skeleton, state_.heatmap, state_.boxes, state_.angles, state_.mirror, state_.smooth, nullptr,
                state_.hands, state_.face, state_.world, state_.mask, nullptr, state_.mask_outline,
                state_.dim_background, state_.blur_background, nullptr, state_.blur_faces, state_.plain_background});
  menu("&View", {state_.to_lanes, state_.to_study, state_.to_present, state_.clean_picture, nullptr, state_.zoom_in,
                 state_.zoom_out, state_.zoom_reset, state_.follow, nullptr, state_.light_theme, full_screen, leave});
  menu("&Help", {keys, about});
  build_toolbar(show);
  build_status_bar();
}

void MainWindow::build_toolbar(QMenu* show) {
  QToolBar* bar = tools_ = addToolBar("Tools");
  bar->setMovable(false);
  bar->setIconSize({14, 14});
  const auto button_for = [](QAction* action) {
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setFocusPolicy(Qt::TabFocus);
    return button;
  };
  auto* workspaces = new QFrame;
  workspaces->setObjectName("Workspaces");
  auto* row = new QHBoxLayout(workspaces);
  row->setContentsMargins(2, 2, 2, 2);
  row->setSpacing(0);
  for (QAction* action : {state_.to_lanes, state_.to_study, state_.to_present}) row->addWidget(button_for(action));
  bar->addWidget(workspaces);
  bar->addSeparator();
  for (const auto& [menu, tip] :
       {std::pair<QMenu*, const char*>{source_menu_, "Open a video, a picture, a camera or a stream"},
        {show, "Choose what is drawn: heatmaps, angles, hands, face, and privacy"}}) {
    auto* button = new QToolButton;
    button->setText(menu->title().remove('&') + "…");
    button->setToolTip(tip);
    button->setMenu(menu);
    button->setPopupMode(QToolButton::InstantPopup);
    bar->addWidget(button);
  }
  bar->addAction(state_.follow);
  lone_play_ = bar->addWidget(button_for(transport_->play));
  // A toolbar of their own lets these buttons hide in the other workspaces, while their keys go on working.
  auto* of_lanes = new QToolBar;
  of_lanes->setStyleSheet("QToolBar { padding: 0 }");
  of_lanes->addSeparator();
  of_lanes->addActions({add_lane_, compare_, state_.heatmap_grid, reporter_->report});
  workspace_tools_.emplace(Workspace::lanes, bar->addWidget(of_lanes));
  auto* space = new QWidget;
  space->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
  bar->addWidget(space);
  bar->addActions({exporter_->save, exporter_->open_export, capture_->snapshot, capture_->record});
  static_cast<QToolButton*>(bar->widgetForAction(capture_->record))->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
}

/// A replay runs no model, so all that would need one is hidden.
void MainWindow::offer_actions() {
  const bool replay = view_.replays();
  for (QAction* action :
       {add_lane_, remove_lane_, state_.smooth, state_.heatmap_grid, state_.heatmap, state_.next_joint})
    action->setVisible(!replay);
  lone_play_->setVisible(!transport_->is_needed(view_));
  state_.offer_parts(replay ? view_.player.result_overlay->result_file->header.parts() : Parts{true, true, true, true});
  compare_->setVisible(!replay || view_.lanes.size() > 1);
  add_lane_->setEnabled(view_.lanes.size() < most_lanes);
  remove_lane_->setEnabled(view_.lanes.size() > 1);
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
    session_.lanes().change_all([&](LaneSpec& spec) { spec.detector = detector; });
  });

  statusBar()->setSizeGripEnabled(false);
  statusBar()->setContentsMargins(8, 0, 12, 0);
  statusBar()->addWidget(source_label_, 1);
  for (QWidget* widget : std::initializer_list<QWidget*>{detector_, label, confidence})
    statusBar()->addPermanentWidget(widget);
}

/// The picker names the detector of each lane that has one, and has the settings of the first.
void MainWindow::present_detector() {
  QStringList titles;
  const LaneView* first = &view_.main_lane();
  for (const LaneView* lane : view_.working_lanes()) {
    if (lane->detector_in_use.empty()) continue;
    if (titles.isEmpty()) first = lane;
    titles << qt(model_title(lane->detector_in_use));
  }
  titles.removeDuplicates();
  if (titles.isEmpty()) titles << (first->coming ? "…" : "none");
  detector_->present("Detector: " + titles.join(", "), first->chosen().detector, first->detector_in_use,
                     first->detector ? first->detector->input_settings : std::vector<InputSetting>());
  detector_->setVisible(!view_.replays());
}

/// Opens the model in the lane at this place, or else in a new lane, or else in the last.
void MainWindow::open_model(const ModelSpec& model, const QPoint& place) {
  if (view_.replays()) return say("A replay runs no model. Open a source first.");
  const std::vector<LanePane*>& panes = pane_area_->panes();
  const auto under = std::ranges::find_if(panes, [&](const LanePane* pane) {
    return pane->isVisible() && pane->rect().contains(pane->mapFrom(this, place));
  });
  if (under != panes.end()) return (*under)->change_model(model);
  if (panes.size() == most_lanes) return panes.back()->change_model(model);
  session_.lanes().add({model, view_.lanes[0].spec.backend, view_.lanes[0].spec.detector});
}

/// Adds the last lane's model, on a backend that no lane has for it yet if there is one.
void MainWindow::add_lane() {
  const LaneSpec last = view_.lanes.back().spec;
  for (const Backend& backend : all_backends()) {
    const LaneSpec spec{last.model, backend.name, last.detector};
    const bool is_new = std::ranges::count(view_.lanes, spec, &LaneView::spec) == 0;
    if (is_new && !backend.by_name_only && backend.unavailable_reason().empty()) return session_.lanes().add(spec);
  }
  session_.lanes().add(last);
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
