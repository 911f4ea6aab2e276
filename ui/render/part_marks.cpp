#include "render/part_marks.h"

#include <QPainterPath>
#include <opencv2/imgproc.hpp>

namespace posescope {
namespace {

using Chain = std::vector<int>;

const std::vector<Chain> fingers{{0, 1, 2, 3, 4},  {0, 5, 6, 7, 8},     {9, 10, 11, 12},
                                 {13, 14, 15, 16}, {0, 17, 18, 19, 20}, {5, 9, 13, 17}};

/// These are places in the mesh.
const Chain face_edge{10,  338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377, 152,
                      148, 176, 149, 150, 136, 172, 58,  132, 93,  234, 127, 162, 21,  54,  103, 67,  109, 10};
const std::vector<std::pair<Side, Chain>> face_features{
    {Side::left, {263, 390, 374, 381, 362, 384, 386, 388, 263}},  // These two are the eyes.
    {Side::right, {33, 163, 145, 154, 133, 157, 159, 161, 33}},
    {Side::left, {300, 293, 334, 296, 336}},  // These two are the brows.
    {Side::right, {70, 63, 105, 66, 107}},
    {Side::middle, {98, 97, 2, 326, 327}},                                     // This is the nose.
    {Side::middle, {61, 91, 84, 17, 314, 321, 291, 270, 267, 0, 37, 40, 61}},  // These two are the lips.
    {Side::middle, {78, 88, 87, 14, 317, 318, 308, 310, 312, 13, 82, 80, 78}}};

/// Maps the points to the screen. The polygon is empty unless all are within reach of it.
QPolygonF on_screen(const Points& points, const QTransform& view) {
  QPolygonF mapped;
  for (const cv::Point3f& point : points) {
    if (!drawable(flat(point))) return {};
    mapped << view.map(to_qt(flat(point)));
  }
  return mapped;
}

QPolygonF along(const QPolygonF& points, const Chain& chain) {
  QPolygonF line;
  for (const int place : chain) line << points[place];
  return line;
}

double longer_side(const QPolygonF& points) {
  return std::max(points.boundingRect().width(), points.boundingRect().height());
}

QPainterPath path_of(const Outline& mask) {
  QPainterPath path;
  for (const std::vector<Point>& ring : mask) {
    if (!std::ranges::all_of(ring, drawable)) continue;
    QPolygonF polygon;
    for (const Point& point : ring) polygon << to_qt(point);
    path.addPolygon(polygon);
    path.closeSubpath();
  }
  return path;
}

}  // namespace

void paint_hand(QPainter& painter, const Points& hand, Side side, const QTransform& view, double scale) {
  const QPolygonF points = on_screen(hand, view);
  if (points.isEmpty()) return;
  const double stroke = std::clamp(longer_side(points) / 45, 1.0, 4 * scale);
  for (const bool shadow : {true, false}) {
    painter.setPen(QPen(shadow ? QColor(8, 10, 16, 120) : side_colour(side), stroke + (shadow ? 1.5 : 0), Qt::SolidLine,
                        Qt::RoundCap, Qt::RoundJoin));
    for (const Chain& finger : fingers) painter.drawPolyline(along(points, finger));
  }
  if (longer_side(points) < 32) return;  // The joints of so small a hand would run together.
  painter.setPen(Qt::NoPen);
  painter.setBrush(Qt::white);
  for (const QPointF& point : points) painter.drawEllipse(point, 0.85 * stroke, 0.85 * stroke);
}

void paint_face(QPainter& painter, const Points& face, const QTransform& view, double scale) {
  const QPolygonF points = on_screen(face, view);
  if (points.isEmpty()) return;
  const double size = longer_side(points), stroke = std::clamp(size / 110, 0.8, 2.5 * scale);
  // The mesh fades on a small face, which it would hide.
  const QColor mesh(255, 255, 255, qRound(std::clamp(1.6 * (size - 30), 0.0, 170.0)));
  for (const QPointF& point : points) {
    if (mesh.alpha() > 0)
      painter.fillRect(QRectF(point - QPointF(stroke, stroke) * 0.6, QSizeF(stroke, stroke) * 1.2), mesh);
  }
  painter.setPen(QPen(QColor(255, 255, 255, 190), stroke));
  painter.drawPolyline(along(points, face_edge));
  for (const auto& [side, chain] : face_features) {
    painter.setPen(QPen(side_colour(side), stroke));
    painter.drawPolyline(along(points, chain));
  }
}

void paint_outline(QPainter& painter, const Outline& mask, const QTransform& view, double scale) {
  const QPainterPath path = view.map(path_of(mask));
  const QColor mint(0x5eead4);
  painter.fillPath(path, translucent(mint, 28));
  painter.strokePath(path, QPen(mint, 1.6 * scale, Qt::SolidLine, Qt::FlatCap, Qt::BevelJoin));
}

void paint_veil(QPainter& painter, const cv::Mat& image, const std::vector<Detection>& people, const QTransform& view,
                MaskStyle style) {
  // The veil is made small, which is quick, and enlarging it softens its edge.
  constexpr double veil_side = 400;
  const double shrink = veil_side / std::max(image.cols, image.rows);
  const cv::Size size(cvCeil(image.cols * shrink), cvCeil(image.rows * shrink));
  cv::Mat pixels(size, CV_8UC4, cv::Scalar(13, 8, 5, 185));
  if (style == MaskStyle::blur) {
    cv::Mat small;
    cv::resize(image, small, size);
    for (int pass = 0; pass < 2; ++pass) cv::blur(small, small, {13, 13});
    cv::cvtColor(small, pixels, cv::COLOR_BGR2BGRA);
  }
  QImage veil(pixels.data, size.width, size.height, static_cast<qsizetype>(pixels.step),
              QImage::Format_ARGB32_Premultiplied);
  QPainter cutter(&veil);
  cutter.setRenderHint(QPainter::Antialiasing);
  cutter.setCompositionMode(QPainter::CompositionMode_DestinationOut);
  const QTransform to_veil =
      QTransform::fromScale(1.0 * size.width / image.cols, 1.0 * size.height / image.rows).translate(0.5, 0.5);
  for (const Detection& person : people) cutter.fillPath(to_veil.map(path_of(person.mask)), Qt::black);
  cutter.end();

  painter.save();
  painter.setRenderHint(QPainter::SmoothPixmapTransform);
  painter.setTransform(to_veil.inverted() * view, true);
  painter.drawImage(0, 0, veil);
  painter.restore();
}

}  // namespace posescope
