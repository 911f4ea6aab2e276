#pragma once

#include <QAction>

#include "render/painter.h"
#include "results/formats/formats.h"
#include "state/settings.h"
#include "state/steady_zoom.h"

namespace posescope {

/// Makes an action with a shortcut, and a tooltip that names it.
QAction* make_action(QObject* parent, const QString& text, const QKeySequence& shortcut, const QString& tip,
                     bool checkable = false);

/// Makes a checkable action that starts as `setting` is, and keeps that up to date from then on.
QAction* make_toggle(QObject* parent, const QString& text, const QKeySequence& shortcut, const QString& tip,
                     bool& setting);

/// Returns every format, with those that show frames drawing them as the window does.
std::vector<Format> formats_showing(const Overlay& overlay);

/// Returns the selected person, or else the first, or null if there is nobody.
const Detection* person_in_focus(const Result* result, std::optional<int> selected);

/// The window is arranged for one task at a time.
enum class Workspace { lanes, study, present };

/// Holds what the panes draw and where they look. All panes share it, which links their zoom and pan.
class ViewState : public QObject {
  Q_OBJECT

 public:
  explicit ViewState(Settings& settings);

  QAction *to_lanes, *to_study, *to_present;  // Exactly one of these is checked.
  QAction* clean_picture;
  QAction *skeleton, *heatmap, *boxes, *angles, *mirror;
  QAction *hands, *face, *world, *mask;
  QAction *mask_outline, *dim_background, *blur_background;  // Exactly one of these is checked.
  QAction *blur_faces, *plain_background;                    // At most one of these is checked.
  QAction *zoom_in, *zoom_out, *zoom_reset, *next_person, *next_joint;
  QAction *flexion, *picture_angles, *body, *give_height, *drop_scale;
  QAction* draw_line;                         // While this is checked, a drag in the picture draws the line of a scale.
  QAction* better_model = new QAction(this);  // The user asks to be offered a better model than the built-in one.
  QAction *smooth, *heatmap_grid, *latency, *more_figures, *light_theme, *follow;
  FramePainter frames;

  Workspace workspace() const { return workspace_; }
  void set_workspace(Workspace workspace);
  /// Goes back to the workspace from which the presentation began.
  void stop_presenting();
  bool shows_one_lane() const;

  Overlay overlay() const;
  Parts parts() const { return settings_.parts; }
  Privacy privacy() const { return settings_.privacy; }

  /// Switches these on, and leaves the others.
  void add_parts(const Parts& parts);
  /// Hides the switches of all other parts.
  void offer_parts(const Parts& parts);

  /// Maps from the frame's pixels to a pane's.
  QTransform transform(cv::Size frame, const QRectF& area) const;

  void set_confidence(int percent);

  /// Shows only this joint's heatmap, or all again if it already is the one.
  void toggle_joint(const std::string& joint);
  void select_person(std::optional<int> selected);
  void set_names(Names names);
  /// Draws this joint's trail and charts its path, or charts the angles again if the name is "".
  void follow_joint(const std::string& joint);
  void choose_chart(std::optional<size_t> chart);
  void finish_line(const QLineF& line);

  /// Keeps the point `anchor` still. Both take shares of the fitted frame's size, from the pane's centre.
  void zoom_by(double factor, QPointF anchor = {});
  void pan_by(QPointF shift);
  /// Moves the zoom on to the person in focus, while it follows them. It is called for each frame, and emits nothing.
  void keep_in_view(const std::vector<const Result*>& results);

 signals:
  void changed();
  void workspace_changed();
  void parts_changed();
  void privacy_changed();
  /// The line is in the frame's pixels.
  void line_drawn(const QLineF& line);

 private:
  std::array<std::pair<QAction*, bool Parts::*>, 4> part_switches() const;

  /// Returns the switches that Study has of its own, each with its setting in the present workspace.
  std::array<std::pair<QAction*, bool*>, 3> workspace_switches() const;

  void bind_workspaces();
  void bind_mask_styles();
  void bind_privacy();

  Settings& settings_;
  Workspace workspace_ = Workspace::lanes, before_presenting_ = Workspace::lanes;
  Overlay overlay_;  // This holds only what is not remembered, such as the selection.
  double zoom_ = 1;
  QPointF pan_;
  SteadyZoom steady_;
};

}  // namespace posescope
