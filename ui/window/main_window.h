#pragma once

#include <QMainWindow>
#include <QTimer>

#include "widgets/common/divider.h"
#include "widgets/compare/compare_page.h"
#include "widgets/lanes/heatmap_grid.h"
#include "widgets/lanes/latency_panels.h"
#include "widgets/lanes/pane_area.h"
#include "widgets/lanes/world_view.h"
#include "widgets/timeline/curves_panel.h"
#include "widgets/timeline/transport.h"
#include "window/capture.h"
#include "window/exporter.h"
#include "window/model_offer.h"
#include "window/osc_sender.h"
#include "window/people_menu.h"
#include "window/reporter.h"
#include "window/source_menu.h"
#include "window/work_keeper.h"

namespace posescope {

/// Shows what its session publishes. It computes no poses, and does nothing while nothing changes.
class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  /// With `remember`, the window stores the settings that the user changes, and what they open.
  MainWindow(SessionOptions options, const Settings& settings, bool remember);
  ~MainWindow() override;

  Session& session() { return session_; }
  Document& document() { return document_; }
  Exporter& exporter() { return *exporter_; }
  Reporter& reporter() { return *reporter_; }
  ViewState& state() { return state_; }
  OscSender& osc() { return *osc_; }

  /// Returns the view that the panes show.
  const SessionView& shown() const { return view_; }

  void open(const SourceSpec& source);

  /// The size and place that are stored for later launches stay as they are, and Present keeps this size.
  void resize_for_this_launch(QSize size);

  /// Opens a source paused, and takes the lanes through this many of its frames, so that they skip none.
  void step_through(const SourceSpec& source, int64_t frames, const CancelToken& cancel = {});

  /// Brings everything up to date at once, and draws it.
  QImage screenshot();

 private:
  void build_layout();
  void build_actions();
  void build_toolbar(QMenu* show);
  void build_status_bar();
  void store_settings();

  void say(const QString& message);
  void tell_of_faults(const SessionView& before);
  void say_what_is_shown();
  void refresh_frames();
  void refresh_stats();
  void enter_workspace();
  bool shows_body() const;
  void place_panels();
  bool place_figures();
  void offer_actions();
  void present_detector();
  void open_model(const ModelSpec& model, const QPoint& place);
  void add_lane();
  void select_next_person();
  void isolate_next_joint();

  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;

  bool remember_, remember_geometry_ = true;
  const Settings at_launch_;
  Settings settings_;
  std::atomic<bool> refresh_queued_ = false;
  ViewState state_;
  Session session_;
  Document document_;
  SessionView view_;
  QTimer stats_timer_;

  SourceMenu* source_menu_;
  Capture* capture_;
  Exporter* exporter_;
  Reporter* reporter_;
  WorkKeeper* keeper_;
  ModelOffer* offer_ = nullptr;
  OscSender* osc_;
  QAction *add_lane_ = nullptr, *remove_lane_ = nullptr, *compare_ = nullptr;
  QAction* lone_play_ = nullptr;  // Play stands in the toolbar while there is no row for it.
  const bool introduces_ = remember_ && claim_introduction();
  std::multimap<Workspace, QAction*> workspace_tools_;  // Each of these menus and buttons shows in only one workspace.

  NetworkPicker* detector_ = nullptr;
  QToolBar* tools_ = nullptr;
  Divider *rows_ = nullptr, *lanes_page_ = nullptr, *side_ = nullptr, *latency_row_ = nullptr;
  PaneArea* pane_area_ = nullptr;
  WorldView* world_ = nullptr;
  QString side_name_;
  bool filled_to_present_ = false;
  HeatmapGrid* grid_ = nullptr;
  ComparePage* compare_page_ = nullptr;
  Transport* transport_ = nullptr;
  CurvesPanel* curves_ = nullptr;
  LatencyChart* chart_ = nullptr;
  LatencyTable* table_ = nullptr;
  QLabel *introduction_ = nullptr, *source_label_ = nullptr;
};

}  // namespace posescope
