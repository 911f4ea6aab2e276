#include "widgets/view_state.h"

namespace posescope {

QAction* make_action(QObject* parent, const QString& text, const QKeySequence& shortcut, const QString& tip,
                     bool checkable) {
  auto* action = new QAction(text, parent);
  action->setObjectName(text);
  action->setShortcut(shortcut);
  action->setToolTip(QString("%1 (%2)").arg(tip, shortcut.toString(QKeySequence::NativeText)));
  action->setCheckable(checkable);
  return action;
}

ViewState::ViewState()
    : skeleton(make_action(this, "Skeleton", Qt::Key_S, "Draw skeletons: left is blue, right is orange", true)),
      heatmap(make_action(this, "Heatmap", Qt::Key_H, "Draw the heatmaps' glow", true)),
      boxes(make_action(this, "Boxes", Qt::Key_B, "Draw each person's box, crop, id and score", true)),
      angles(make_action(this, "Angles", Qt::Key_A, "Draw joint angles, and plot them over time", true)),
      mirror(make_action(this, "Mirror", Qt::Key_M, "Mirror the view; left and right keep their meaning", true)),
      zoom_in(make_action(this, "Zoom in", Qt::Key_Plus, "Zoom every pane in")),
      zoom_out(make_action(this, "Zoom out", Qt::Key_Minus, "Zoom every pane out")),
      zoom_reset(make_action(this, "Fit", Qt::Key_0, "Show the whole frame")),
      next_person(make_action(this, "Select next person", Qt::Key_P, "Select the next person, or nobody")),
      next_joint(make_action(this, "Isolate next joint", Qt::Key_J, "Show only the next joint's heatmap, or all")) {
  skeleton->setChecked(true);
  heatmap->setChecked(true);
  for (QAction* toggle : {skeleton, heatmap, boxes, angles, mirror})
    connect(toggle, &QAction::toggled, this, &ViewState::changed);
  connect(zoom_in, &QAction::triggered, this, [this] { zoom_by(1.4); });
  connect(zoom_out, &QAction::triggered, this, [this] { zoom_by(1 / 1.4); });
  connect(zoom_reset, &QAction::triggered, this, [this] { zoom_by(0); });
}

Overlay ViewState::overlay() const {
  return {skeleton->isChecked(), heatmap->isChecked(), boxes->isChecked(), angles->isChecked(), mirror->isChecked(),
          overlay_.confidence,   overlay_.joint,       overlay_.person,    overlay_.names,      overlay_.chart};
}

QTransform ViewState::transform(cv::Size frame, const QRectF& area) const {
  const QSizeF fitted = QSizeF(frame.width, frame.height).scaled(area.size(), Qt::KeepAspectRatio);
  QRectF zoomed({}, fitted * zoom_);
  zoomed.moveCenter(area.center() + QPointF(pan_.x() * fitted.width(), pan_.y() * fitted.height()));
  return fit(frame, zoomed, mirror->isChecked());
}

void ViewState::set_confidence(float confidence) {
  overlay_.confidence = confidence;
  emit changed();
}

void ViewState::toggle_joint(const std::string& joint) {
  overlay_.joint = joint == overlay_.joint ? "" : joint;
  if (!overlay_.joint.empty()) heatmap->setChecked(true);
  emit changed();
}

void ViewState::select_person(int id) {
  overlay_.person = id;
  emit changed();
}

void ViewState::set_names(Names names) {
  overlay_.names = std::move(names);
  emit changed();
}

void ViewState::choose_chart(std::optional<size_t> chart) {
  overlay_.chart = chart;
  emit changed();
}

void ViewState::zoom_by(double factor, QPointF anchor) {
  const double before = std::exchange(zoom_, std::clamp(zoom_ * factor, 1.0, 24.0));
  pan_by((pan_ - anchor) * (zoom_ / before - 1));
}

void ViewState::pan_by(QPointF shift) {
  const double reach = (zoom_ - 1) / 2;
  pan_ = {std::clamp(pan_.x() + shift.x(), -reach, reach), std::clamp(pan_.y() + shift.y(), -reach, reach)};
  emit changed();
}

}  // namespace posescope
