#include "widgets/lanes/world_view.h"

#include <QMouseEvent>
#include <numbers>

#include "base/assign_if_changed.h"
#include "kinematics/body.h"
#include "widgets/common/theme.h"

namespace posescope {
namespace {

/// Returns a pose whose `world` is the person's fitted body. That is empty if they have none.
Pose fitted_body_of(const Pose& person) {
  const std::optional<Body> body = body_of(person);
  if (!body) return {};
  static const auto skeleton = [] {
    std::vector<std::string> names;
    for (const Joint joint : body_joints) names.push_back(name_of(joint));
    names.emplace_back("neck");
    Skeleton::Edges edges{{0, 1}, {2, 3}, {0, 2}, {1, 3}, {14, 15}};
    for (const int side : {0, 1}) {
      for (const auto& [from, to] : {std::pair{2, 4}, {4, 6}, {6, 12}, {0, 8}, {8, 10}})
        edges.push_back({from + side, to + side});
    }
    return std::make_shared<Skeleton>(names, edges);
  }();
  Pose shown{.skeleton = skeleton};
  const auto add = [&](const cv::Vec3d& point, Joint scored_by) {
    const Keypoint* keypoint = person.joint(scored_by);
    shown.keypoints.push_back({.score = keypoint != nullptr ? keypoint->score : 0});
    shown.world.emplace_back(cv::Vec3f(point - body->middle_of(Pair::hips)));
  };
  for (const Joint joint : body_joints) add(body->at(joint), joint);
  add(body->middle_of(Pair::shoulders), Joint::nose);
  return shown;
}

}  // namespace

WorldView::WorldView(const Document& document, ViewState& state) : document_(document), state_(state) {
  setAccessibleName("The person in 3D");
  setToolTip(
      plain_tip("Drag to turn, and double-click to go back.\nThis comes from one camera, and is no motion capture."));
  setMinimumSize(160, 150);
  setCursor(Qt::OpenHandCursor);
  connect(&state, &ViewState::changed, this, qOverload<>(&QWidget::update));
}

void WorldView::present(std::shared_ptr<const Result> result, Shown shown) {
  if (assign_if_changed(shown_, shown)) update();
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
  const bool is_fitted = shown_ == Shown::fitted_body;
  const QRectF room = paint_panel(painter, rect(), is_fitted ? "Body" : "3D",
                                  is_fitted ? "fitted to the whole clip" : "an estimate from one camera")
                          .adjusted(-2, 0, 2, -2);
  const auto say = [&](const char* reason) {
    paint_text(painter, room, reason, typeface(12), theme().muted, Qt::AlignHCenter);
  };
  const Pose* person = person_in_focus(result_.get(), is_fitted ? document_.person() : state_.overlay().selected);
  if (person == nullptr) return say("Nobody in view");
  const Pose shown = is_fitted ? fitted_body_of(*person) : *person;
  if (!shown.world.empty()) return paint_person(painter, room, shown);
  if (!is_fitted) return say("The first lane gives no 3D");
  say(document_.busy() ? "It comes when the analysis ends" : "None could be fitted");
}

void WorldView::paint_person(QPainter& painter, const QRectF& room, const Pose& person) const {
  painter.fillRect(room, QColor(0x0a0c14));
  painter.setClipRect(room);
  // The scale is fixed, so that the person doesn't pulse. Someone at a desk has no legs to make room for.
  const bool legs = person.seen(Joint::left_knee) || person.seen(Joint::right_knee);
  const double per_metre = std::min(room.width() / (legs ? 1.4 : 1.1), room.height() / (legs ? 2.1 : 1.2));
  const QTransform view = QTransform::fromTranslate(room.center().x(), room.center().y())
                              .scale(per_metre, per_metre)
                              .translate(0, legs ? -0.04 : 0.25);
  paint_floor(painter, person, view);
  Pose projected = person;
  for (size_t i = 0; i < projected.world.size(); ++i) projected.keypoints[i].at = project(projected.world[i]);
  projected.box = {0, 0, 2, 2};  // The box sets the width of the strokes.
  paint_skeleton(painter, projected, view, state_.overlay().confidence);
  if (const std::optional<Point> head = projected.seen(Joint::nose); head && shown_ == Shown::fitted_body) {
    constexpr double radius = 0.085;
    painter.setPen(QPen(side_colour(Side::middle), 2));
    painter.setBrush(QColor(0x0a0c14));
    painter.drawEllipse(view.map(to_qt(*head)), radius * per_metre, radius * per_metre);
  }
}

}  // namespace posescope
