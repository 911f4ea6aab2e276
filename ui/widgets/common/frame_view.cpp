#include "widgets/common/frame_view.h"

#include <QMouseEvent>

#include "base/assign_if_changed.h"
#include "widgets/common/theme.h"

namespace posescope {

FrameView::FrameView(ViewState& state) : state_(state) {
  setAttribute(Qt::WA_OpaquePaintEvent);
  setAccessibleName("Frame and poses");
  connect(&state, &ViewState::changed, this, qOverload<>(&QWidget::update));
}

void FrameView::present(std::shared_ptr<const Result> result, const Notice& notice, double behind) {
  const QString lateness = behind > 0 ? QString("%1 s behind").arg(std::max(behind, 0.1), 0, 'f', 1) : "";
  if (assign_if_changed(lateness_, lateness)) update();
  if (result == result_ && notice == notice_) return;
  // The same frame after a correction or a switch is not news.
  fresh_ |= result && (!result_ || result->frame.captured != result_->frame.captured);
  result_ = std::move(result);
  if (assign_if_changed(notice_, notice)) setAccessibleDescription(notice.title + " " + notice.detail);
  update();
}

QTransform FrameView::transform() const {
  return result_ ? state_.transform(result_->frame.image.size(), rect()) : QTransform();
}

void FrameView::paint_overlay(QPainter& painter, const Result& result, const QTransform& view) {
  paint_people(painter, result, view, rect(), state_.overlay(),
               std::max(1.0, picture_area(result.frame, view, rect()).height() / 640));
}

void FrameView::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().stage);
  if (result_) {
    paint_picture(painter, state_.frames, *result_, transform(), rect(), state_.overlay());
    paint_overlay(painter, *result_, transform());
    if (!lateness_.isEmpty()) paint_label(painter, {10, 10}, lateness_, std::max(1.15, height() / 400.0));
    paint_isolated_joint(painter);
    if (fresh_) {
      fresh_ = false;
      emit painted(result_->frame.captured);
    }
  }
  if (!notice_.title.isEmpty()) paint_notice(painter);
}

void FrameView::paint_isolated_joint(QPainter& painter) const {
  const Overlay overlay = state_.overlay();
  if (!overlay.heatmap || overlay.joint.empty()) return;
  QString text = qt(overlay.joint).replace('_', ' ');
  const Detection* person = person_in_focus(result_.get(), overlay.selected);
  const int joint = person != nullptr && person->heatmaps.maps ? person->skeleton->find(overlay.joint) : -1;
  if (joint >= 0) text += QString(" · peak %1").arg(person->heatmaps.peak(joint), 0, 'f', 2);
  const QRectF room = picture_area(result_->frame, transform(), rect());
  paint_label(painter, {room.right() - label_size(text, 1.1).width() - 8, room.top() + 8}, text, 1.1);
}

void FrameView::paint_notice(QPainter& painter) const {
  const int flags = Qt::AlignHCenter | Qt::TextWordWrap;
  const double inner = std::min(width() - 56, 460);
  const double detail = QFontMetricsF(typeface(13)).boundingRect({0, 0, inner, 0}, flags, notice_.detail).height();
  QRectF card(0, 0, inner + 32, 60 + detail + (notice_.progress >= 0 ? 12 : 0));
  card.moveCenter(QRectF(rect()).center());
  if (notice_.beside_poses) card.moveBottom(height() - 10);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(theme().line);
  painter.setBrush(theme().panel);
  painter.drawRoundedRect(card, 10, 10);
  paint_text(painter, {card.left() + 16, card.top() + 14, inner, 24}, notice_.title, typeface(15, true),
             notice_.fault ? theme().bad : theme().text, Qt::AlignHCenter);
  painter.setFont(typeface(13));
  painter.setPen(notice_.fault ? theme().text : theme().muted);
  painter.drawText(QRectF(card.left() + 16, card.top() + 42, inner, detail), flags, notice_.detail);
  if (notice_.progress < 0) return;
  painter.fillRect(QRectF(card.left() + 16, card.bottom() - 20, inner, 4), theme().line);
  painter.fillRect(QRectF(card.left() + 16, card.bottom() - 20, inner * notice_.progress, 4), theme().accent);
}

QPointF FrameView::share(QPointF pixels) const {
  if (!result_) return {};
  const QSizeF fitted =
      QSizeF(result_->frame.image.cols, result_->frame.image.rows).scaled(size(), Qt::KeepAspectRatio);
  return {pixels.x() / fitted.width(), pixels.y() / fitted.height()};
}

void FrameView::wheelEvent(QWheelEvent* event) {
  state_.zoom_by(std::pow(1.0015, event->angleDelta().y()), share(event->position() - QRectF(rect()).center()));
}

void FrameView::mousePressEvent(QMouseEvent* event) { pressed_ = dragged_ = event->position(); }

void FrameView::mouseMoveEvent(QMouseEvent* event) {
  if (event->buttons() == Qt::NoButton) return;
  state_.pan_by(share(event->position() - dragged_));
  dragged_ = event->position();
}

void FrameView::mouseReleaseEvent(QMouseEvent* event) {
  if (!result_ || is_a_drag(event->position() - pressed_)) return;
  // The smallest person under the cursor is chosen, since they would otherwise be out of reach.
  const Detection* chosen = nullptr;
  for (const Detection& person : result_->people) {
    const QRectF box = transform().mapRect(to_qt(person.box)).adjusted(-12, -12, 12, 12);
    if (box.contains(event->position()) && (chosen == nullptr || person.box.area() < chosen->box.area()))
      chosen = &person;
  }
  state_.select_person(chosen != nullptr ? chosen->id : std::nullopt);
}

}  // namespace posescope
