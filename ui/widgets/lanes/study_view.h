#pragma once

#include "state/document.h"
#include "widgets/common/frame_view.h"

namespace posescope {

/// A frame on which the document's trail and scale are drawn, and in which its joints can be corrected.
class StudyView : public FrameView {
  Q_OBJECT

 public:
  StudyView(Document& document, ViewState& state);

  /// Only the lane whose poses are the document's shows and changes it.
  void set_role(bool shows_document, bool paused);

 private:
  struct Grip {
    int id;
    int joint;
    int64_t frame;
  };

  bool can_edit() const;
  std::optional<Grip> joint_near(QPointF place) const;
  Point pixel_at(QPointF place) const;

  void paint_overlay(QPainter& painter, const Result& result, const QTransform& view) override;
  void paint_document(QPainter& painter, const Frame& frame, const QTransform& view) const;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;

  Document& document_;
  bool shows_document_ = false, paused_ = false;
  std::optional<Grip> grip_;
  std::optional<Correction> placing_;  // The joint is being dragged here.
  std::optional<QLineF> line_;         // This line of the frame is being drawn, for a scale.
  QPointF gripped_at_;
};

}  // namespace posescope
