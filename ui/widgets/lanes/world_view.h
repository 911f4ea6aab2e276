#pragma once

#include <QWidget>

#include "state/document.h"

namespace posescope {

/// Shows the person in focus in 3D, turned by dragging.
class WorldView : public QWidget {
 public:
  WorldView(const Document& document, ViewState& state);

  /// The estimate is the `world` part of one frame. The fitted body is the one on which a video's angles are measured.
  enum class Shown { estimate, fitted_body };
  void present(std::shared_ptr<const Result> result, Shown shown);

 private:
  /// Projects a point onto the screen, in metres from the hips.
  Point project(cv::Point3f point) const;
  void paint_person(QPainter& painter, const QRectF& room, const Pose& person) const;
  void paint_floor(QPainter& painter, const Pose& person, const QTransform& view) const;

  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;

  static constexpr QPointF first_turn{-0.6, 0.25};  // The view turns about the upright and the level axis, in radians.

  const Document& document_;
  ViewState& state_;
  Shown shown_ = Shown::estimate;
  std::shared_ptr<const Result> result_;
  QPointF turn_ = first_turn, dragged_;
};

}  // namespace posescope
