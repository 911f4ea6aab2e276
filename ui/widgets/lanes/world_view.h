#pragma once

#include <QWidget>

#include "state/view_state.h"

namespace posescope {

/// Shows the person in focus in 3D, turned by dragging.
class WorldView : public QWidget {
 public:
  explicit WorldView(ViewState& state);

  void present(std::shared_ptr<const Result> result);

 private:
  /// Projects a point onto the screen, in metres from the hips.
  Point project(cv::Point3f point) const;
  void paint_floor(QPainter& painter, const Pose& person, const QTransform& view) const;

  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;

  static constexpr QPointF first_turn{-0.6, 0.25};  // The view turns about the upright and the level axis, in radians.

  ViewState& state_;
  std::shared_ptr<const Result> result_;
  QPointF turn_ = first_turn, dragged_;
};

}  // namespace posescope
