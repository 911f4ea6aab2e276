#include "render/angle_marks.h"

namespace posescope {
namespace {

/// `ScreenCorner` is an angle on the screen.
struct ScreenCorner {
  size_t angle;
  float degrees;
  QLineF from, to;  // Both lines start at the joint.

  QPointF at() const { return from.p1(); }
  double shorter_limb() const { return std::min(from.length(), to.length()); }
  double sweep() const { return from.angleTo(to) > 180 ? from.angleTo(to) - 360 : from.angleTo(to); }
};

/// The angles that matter most come first, and so get the best places.
std::vector<ScreenCorner> corners_of(const Pose& person, const QTransform& view, float confidence) {
  std::vector<ScreenCorner> corners;
  const Angles angles = angles_of(person, confidence);
  for (const size_t pair : {knees, elbows, hips, shoulders, ankles}) {
    for (const size_t angle : {pair, pair + 1}) {
      const auto corner = corner_of(person, angle, confidence);
      if (!corner || std::isnan(angles[angle])) continue;
      const auto line_to = [&](Point end) { return view.map(QLineF(to_qt(corner->joint), to_qt(end))); };
      corners.push_back({angle, angles[angle], line_to(corner->from), line_to(corner->to)});
    }
  }
  return corners;
}

bool crosses(const QLineF& line, const QRectF& box) {
  const auto cuts = [&](const QLineF& diagonal) { return line.intersects(diagonal) == QLineF::BoundedIntersection; };
  return box.contains(line.p1()) || box.contains(line.p2()) || cuts({box.topLeft(), box.bottomRight()}) ||
         cuts({box.topRight(), box.bottomLeft()});
}

bool covers(const QRectF& label, const Pose& person, const QTransform& view, float confidence) {
  const double margin = stroke_of(person, view);
  const QRectF wide = label.adjusted(-margin, -margin, margin, margin);
  const Circle head = head_of(person);
  if (label.intersects(view.mapRect(to_qt(expanded({head.centre, cv::Size2f()}, 0.8F * head.radius))))) return true;
  return std::ranges::any_of(person.skeleton->edges, [&](const std::array<int, 2>& edge) {
    const Keypoint &a = person.keypoints[edge[0]], &b = person.keypoints[edge[1]];
    return std::min(a.score, b.score) >= confidence && crosses(view.map(QLineF(to_qt(a.at), to_qt(b.at))), wide);
  });
}

}  // namespace

void place_angle_labels(const Pose& person, const std::vector<Detection>& everybody, const QTransform& view,
                        const QRectF& room, const Overlay& overlay, double scale, std::vector<AngleLabel>& labels) {
  const float confidence = overlay.confidence;
  const std::vector<ScreenCorner> corners = corners_of(person, view, confidence);
  const QPointF middle = view.map(to_qt(centre_of(person.box)));
  for (const ScreenCorner& corner : corners) {
    const QString text =
        QString("%1°").arg(qRound(overlay.flexion ? as_flexion(corner.angle, corner.degrees) : corner.degrees));
    const QSizeF size = label_size(text, scale);
    // A label would bury such short limbs.
    if (std::max(corner.from.length(), corner.to.length()) < 1.5 * size.height()) continue;

    // The label goes away from the joint's twin, so that a left label is on the left joint's side. Failing that, it
    // goes round about.
    const Keypoint& twin = person.keypoints[person.skeleton->opposite(person.skeleton->find(vertex_of(corner.angle)))];
    const QPointF other = twin.score >= confidence ? view.map(to_qt(twin.at)) : middle;
    for (const double turn : {0, 35, -35, 70, -70}) {
      const QPointF way = QLineF::fromPolar(1, (corner.at().x() < other.x() ? 180 : 0) + turn).p2();
      const double gap = 2.5 * stroke_of(person, view) + 2;
      QRectF place({}, size);
      place.moveCenter(corner.at() + QPointF(way.x() * (gap + size.width() / 2), way.y() * (gap + size.height() / 2)) *
                                         (turn == 0 ? 1 : 1.2));
      const auto distance = [&](const ScreenCorner& one) { return QLineF(place.center(), one.at()).length(); };
      const auto taken = [&](const AngleLabel& label) { return label.place.adjusted(-2, -2, 2, 2).intersects(place); };
      if (!room.contains(place) || std::ranges::any_of(labels, taken) ||
          std::ranges::any_of(corners, [&](const ScreenCorner& one) { return distance(one) < distance(corner); }) ||
          std::ranges::any_of(everybody, [&](const Pose& one) { return covers(place, one, view, confidence); }))
        continue;
      labels.push_back({corner.angle, text, place});
      break;
    }
  }
}

void paint_angle_arcs(QPainter& painter, const Pose& person, const QTransform& view, float confidence) {
  const double stroke = stroke_of(person, view);
  for (const ScreenCorner& corner : corners_of(person, view, confidence)) {
    const double radius = std::min(6 * stroke, 0.45 * corner.shorter_limb());
    if (radius < 2 * stroke) continue;
    const QRectF circle(corner.at() - QPointF(radius, radius), 2 * QSizeF(radius, radius));
    const int start = qRound(16 * corner.from.angle()), sweep = qRound(16 * corner.sweep());
    const QColor colour = side_colour(side_of(corner.angle));
    painter.setPen(Qt::NoPen);
    painter.setBrush(translucent(colour, 60));
    painter.drawPie(circle, start, sweep);
    painter.setPen(QPen(colour.lighter(135), std::max(1.0, stroke / 3), Qt::SolidLine, Qt::FlatCap));
    painter.drawArc(circle, start, sweep);
  }
}

}  // namespace posescope
