#include "widgets/lanes/study_view.h"

#include <QMenu>
#include <QMouseEvent>

#include "base/assign_if_changed.h"
#include "render/measurements.h"

namespace posescope {
namespace {

void paint_scale_line(QPainter& painter, const QLineF& line, const QString& label) {
  if (line.length() < 1) return;
  const QPointF tick = (line.normalVector().p2() - line.p1()) * 6 / line.length();
  painter.setRenderHint(QPainter::Antialiasing);
  for (const QPen& pen : {QPen(QColor(8, 10, 16), 3.5), QPen(Qt::white, 1.5)}) {
    painter.setPen(pen);
    painter.drawLines({line, {line.p1() - tick, line.p1() + tick}, {line.p2() - tick, line.p2() + tick}});
  }
  if (!label.isEmpty()) paint_label(painter, line.center() + QPointF(-18, -24), label);
}

}  // namespace

StudyView::StudyView(Document& document, ViewState& state) : FrameView(state), document_(document) {
  setMouseTracking(true);
  connect(&document, &Document::changed, this, [this] {
    if (!state_.overlay().trail.empty()) update();
  });
}

void StudyView::set_role(bool shows_document, bool paused) {
  paused_ = paused;
  if (assign_if_changed(shows_document_, shows_document)) update();
}

/// Results that are fitted to a copy of their video in another size have other pixels than the frame.
bool StudyView::can_edit() const {
  return shows_document_ && paused_ && document_.has_analysis() && result() != nullptr &&
         std::abs(result()->frame.size().width - document_.tracks().frame_size().width) <= 1;
}

std::optional<StudyView::Grip> StudyView::joint_near(QPointF place) const {
  if (!can_edit()) return std::nullopt;
  std::optional<Grip> nearest;
  double reach = 9;  // This is in the screen's pixels.
  const Overlay overlay = state_.overlay();
  for (const Pose& person : result()->people) {
    if (!overlay.skeleton || !person.id) continue;
    for (int joint = 0; joint < std::ssize(person.keypoints); ++joint) {
      const Keypoint& k = person.keypoints[joint];
      const double distance = QLineF(transform().map(to_qt(k.at)), place).length();
      if (!(k.score >= overlay.confidence && distance < reach)) continue;
      reach = distance;
      nearest = {*person.id, joint, result()->frame.index};
    }
  }
  return nearest;
}

Point StudyView::pixel_at(QPointF place) const {
  const QPointF pixel = transform().inverted().map(place);
  const cv::Size size = result()->frame.size();
  const auto within_frame = [](double value, int length) { return rounded(std::clamp(value, 0.0, length - 1.0), 10); };
  return cv::Point2d(within_frame(pixel.x(), size.width), within_frame(pixel.y(), size.height));
}

void StudyView::paint_overlay(QPainter& painter, const Result& result, const QTransform& view) {
  if (shows_document_ && !document_.tracks().frame_size().empty()) {
    const double fit = 1.0 * result.frame.size().width / document_.tracks().frame_size().width;
    paint_document(painter, result.frame, QTransform::fromScale(fit, fit) * view);
  }
  if (placing_) {
    Result moved = result;
    correct(moved.people, result.frame.index, {*placing_}, Correcting::ids_and_joints);
    FrameView::paint_overlay(painter, moved, view);
  } else {
    FrameView::paint_overlay(painter, result, view);
  }
  if (line_) paint_scale_line(painter, view.map(*line_), {});
}

void StudyView::paint_document(QPainter& painter, const Frame& frame, const QTransform& view) const {
  const TrackTable& tracks = document_.tracks();
  const Overlay overlay = state_.overlay();
  if (const std::optional<Scale>& scale = tracks.measuring().scale; scale && scale->line && overlay.angles && !line_)
    paint_scale_line(painter, view.map(QLineF(to_qt((*scale->line)[0]), to_qt((*scale->line)[1]))),
                     QString("%1 m").arg(scale->metres));
  const std::optional<int> id = overlay.trail.empty() ? std::nullopt : document_.person();
  if (!id) return;
  const double start = std::max(frame.time - trail_seconds, document_.period().start);
  paint_trail(painter, samples_within(tracks.motion().at(*id), {start, just_after(frame.time)}), overlay.trail, view,
              1);
}

void StudyView::mousePressEvent(QMouseEvent* event) {
  FrameView::mousePressEvent(event);
  if (event->button() != Qt::LeftButton) return;
  gripped_at_ = event->position();
  if (state_.draw_line->isChecked() && can_edit())
    line_ = QLineF(to_qt(pixel_at(gripped_at_)), to_qt(pixel_at(gripped_at_)));
  else
    grip_ = joint_near(gripped_at_);
}

void StudyView::mouseMoveEvent(QMouseEvent* event) {
  if (event->buttons() == Qt::NoButton) {
    const bool draws = state_.draw_line->isChecked() && can_edit();
    if (draws) return setCursor(Qt::CrossCursor);
    return joint_near(event->position()) ? setCursor(Qt::SizeAllCursor) : unsetCursor();
  }
  if (!can_edit() || (!grip_ && !line_)) return FrameView::mouseMoveEvent(event);
  const Point at = pixel_at(event->position());
  if (line_) line_->setP2(to_qt(at));
  if (grip_ && !result()->people.empty() && (placing_ || is_a_drag(event->position() - gripped_at_))) {
    placing_ = {Correction::Kind::place,
                grip_->id,
                {},
                grip_->frame,
                result()->people[0].skeleton->joints[grip_->joint],
                grip_->frame,
                at};
  }
  update();
}

void StudyView::mouseReleaseEvent(QMouseEvent* event) {
  grip_.reset();
  if (const std::optional<Correction> placed = std::exchange(placing_, std::nullopt)) return document_.correct(*placed);
  if (!line_) return FrameView::mouseReleaseEvent(event);
  if (is_a_drag(event->position() - gripped_at_)) state_.finish_line(*line_);
  line_.reset();
  update();
}

void StudyView::contextMenuEvent(QContextMenuEvent* event) {
  const std::optional<Grip> grip = joint_near(event->pos());
  if (!grip) return;
  const std::string joint = result()->people[0].skeleton->joints[grip->joint];
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  menu->addAction("Follow the " + in_words(joint), this, [this, joint, id = grip->id] {
    state_.select_person(id);
    state_.follow_joint(joint);
  });
  const auto offer = [&](const QString& text, Correction::Kind kind) {
    const auto over = [&](const QString& which, FrameRange frames) {
      const Correction correction{kind, grip->id, {}, frames.first, joint, frames.last};
      menu->addAction(text + which, this, [this, correction] { document_.correct(correction); });
    };
    menu->addSeparator();
    over(" in this frame", {grip->frame, grip->frame});
    over(document_.range() == FrameRange() ? " in the whole clip" : " from In to Out", document_.range());
  };
  offer("Mark it unseen", Correction::Kind::hide);
  offer("Exchange left and right", Correction::Kind::exchange_sides);
  menu->popup(event->globalPos());
}

}  // namespace posescope
