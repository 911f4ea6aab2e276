#pragma once

#include <QWidget>

#include "state/view_state.h"

namespace posescope {

/// Holds what a pane says in place of poses.
struct Notice {
  QString title, detail;
  double progress = -1;
  bool fault = false;
  bool beside_poses = false;  // The notice stays while poses are shown, so it keeps out of their way.
  bool operator==(const Notice&) const = default;
};

/// Shows a frame and the poses that came from it, with zoom, pan and a click to select someone.
class FrameView : public QWidget {
  Q_OBJECT

 public:
  explicit FrameView(ViewState& state);

  /// A picture that is `behind` the other panes by some seconds says so.
  void present(std::shared_ptr<const Result> result, const Notice& notice, double behind = 0);
  QTransform transform() const;

 signals:
  /// This is emitted once for each result, when it is first drawn.
  void painted(double captured);

 protected:
  virtual void paint_overlay(QPainter& painter, const Result& result, const QTransform& view);
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

  const Result* result() const { return result_.get(); }
  static bool is_a_drag(QPointF move) { return move.manhattanLength() > 4; }

  ViewState& state_;

 private:
  void paintEvent(QPaintEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void paint_isolated_joint(QPainter& painter) const;
  void paint_notice(QPainter& painter) const;

  /// Converts pixels to shares of the fitted frame's size.
  QPointF share(QPointF pixels) const;

  std::shared_ptr<const Result> result_;
  Notice notice_;
  QString lateness_;
  bool fresh_ = false;
  QPointF pressed_, dragged_;
};

}  // namespace posescope
