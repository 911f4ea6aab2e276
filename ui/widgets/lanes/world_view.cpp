#include "widgets/lanes/world_view.h"

#include <QMouseEvent>
#include <numbers>

#include "base/assign_if_changed.h"
#include "widgets/common/theme.h"

namespace posescope {

WorldView::WorldView(ViewState& state) : state_(state) {
  setAccessibleName("The person in 3D");
  setToolTip(
      plain_tip("Drag to turn, and double-click to go back.\nAn estimate from one camera, not motion capture: "
                "against four cameras, its angles were 16° off on average."));
  setMinimumSize(160, 150);
  setCursor(Qt::OpenHandCursor);
  connect(&state, &ViewState::changed, this, qOverload<>(&QWidget::update));
}

void WorldView::present(std::shared_ptr<const Result> result) {
  if (assign_if_changed(result_, result)) update();
}

void WorldView::mousePressEvent(QMouseEvent* event) { dragged_ = event->position(); }

void WorldView::mouseMoveEvent(QMouseEvent* event) {
  turn_ += (event->position() - dragged_) / 70;
  dragged_ = event->position();
  turn_.setY(std::clamp(turn_.y(), -0.3, std::numbers::pi / 2));
  update();
}

void WorldView::mouseDoubleClickEvent(QMouseEvent*) {
  turn_ = first_turn;
  update();
}

Point WorldView::project(cv::Point3f point) const {
  constexpr float distance = 5;  // The eye is this many metres away.
  const Point level =
      rotated({state_.mirror->isChecked() ? -point.x : point.x, point.z}, static_cast<float>(turn_.x()));
  const Point side = rotated({point.y, level.y}, static_cast<float>(turn_.y()));
  return Point(level.x, side.x) * distance / std::max(distance + side.y, 1.0F);
}

/// Paints a grid under the lowest joint, with the person's shadow, which gives the eye a hold on depth.
void WorldView::paint_floor(QPainter& painter, const Pose& person, const QTransform& view) const {
  const float confidence = state_.overlay().confidence;
  float floor = 0;
  for (size_t i = 0; i < person.world.size(); ++i)
    floor = std::max(floor, person.keypoints[i].score >= confidence ? person.world[i].y + 0.03F : 0);
  const auto on_floor = [&](float x, float z) { return view.map(to_qt(project({x, floor, z}))); };
  painter.setPen(QPen(QColor(0x2a3347), 1));
  for (int line = -2; line <= 2; ++line) {
    const float at = 0.25F * static_cast<float>(line);
    painter.drawLine(on_floor(at, -0.5F), on_floor(at, 0.5F));
    painter.drawLine(on_floor(-0.5F, at), on_floor(0.5F, at));
  }
  Pose shadow = person;
  for (size_t i = 0; i < person.world.size(); ++i)
    shadow.keypoints[i].at = project({person.world[i].x, floor, person.world[i].z});
  painter.setPen(QPen(QColor(0x46526b), 2, Qt::SolidLine, Qt::RoundCap));
  for (const auto& [a, b] : person.skeleton->edges) {
    const Keypoint &from = shadow.keypoints[a], &to = shadow.keypoints[b];
    if (std::min(from.score, to.score) >= confidence && drawable(from.at) && drawable(to.at))
      painter.drawLine(view.map(QLineF(to_qt(from.at), to_qt(to.at))));
  }
}

void WorldView::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  const QRectF room = paint_panel(painter, rect(), "3D", "an estimate from one camera").adjusted(-2, 0, 2, -2);
  const Pose* person = person_in_focus(result_.get(), state_.overlay().selected);
  if (person == nullptr || person->world.empty()) {
    const char* reason = person == nullptr ? "Nobody in view" : "The first lane gives no 3D";
    return paint_text(painter, room, reason, typeface(12), theme().muted, Qt::AlignHCenter);
  }
  painter.fillRect(room, QColor(0x0a0c14));
  painter.setClipRect(room);
  // The scale is fixed, so that the person doesn't pulse. Someone at a desk has no legs to make room for.
  const bool legs = person->seen(Joint::left_knee) || person->seen(Joint::right_knee);
  const double per_metre = std::min(room.width() / (legs ? 1.4 : 1.1), room.height() / (legs ? 2.1 : 1.2));
  const QTransform view = QTransform::fromTranslate(room.center().x(), room.center().y())
                              .scale(per_metre, per_metre)
                              .translate(0, legs ? -0.04 : 0.25);
  paint_floor(painter, *person, view);
  Pose projected = *person;
  for (size_t i = 0; i < projected.world.size(); ++i) projected.keypoints[i].at = project(projected.world[i]);
  projected.box = {0, 0, 2, 2};  // The box sets the width of the strokes.
  paint_skeleton(painter, projected, view, state_.overlay().confidence);
}

}  // namespace posescope
