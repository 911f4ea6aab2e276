#include "render/painter.h"

#include <QBuffer>
#include <QFontDatabase>
#include <QGuiApplication>

#include "base/error.h"
#include "pose/angles.h"

namespace posescope {
namespace {

QPointF to_qt(Point p) { return {p.x, p.y}; }
QRectF to_qt(const Box& box) { return {box.x, box.y, box.width, box.height}; }

bool visible(const Keypoint& k, float confidence) {
  return k.score >= confidence && std::abs(k.at.x) + std::abs(k.at.y) < 1e6F;
}

/// Faces, hands and feet have many joints close together, which get finer strokes.
bool is_detail(const std::string& joint) {
  return std::ranges::none_of(std::array{"shoulder", "elbow", "wrist", "hip", "knee", "ankle"},
                              [&](const char* part) { return joint.ends_with(part); });
}

double stroke_of(const Person& person, const QTransform& view) {
  const QRectF box = view.mapRect(to_qt(person.box));
  return std::clamp(std::max(box.width(), box.height()) / 80, 1.6, 9.0);
}

void paint_angles(QPainter& painter, const Person& person, const QTransform& view, float confidence, double scale) {
  const double radius = 5 * stroke_of(person, view);
  const double middle = view.mapRect(to_qt(person.box)).center().x();
  std::vector<QRectF> taken;
  for (const Angle& angle : body_angles()) {
    const auto value = degrees(person, angle, confidence);
    if (!value) continue;
    const auto place = [&](const std::string& name) { return view.map(to_qt(person.landmark(name)->at)); };
    const QPointF joint = place(angle.joint);
    const QLineF from(joint, place(angle.from)), to(joint, place(angle.to));
    const double sweep = from.angleTo(to) > 180 ? from.angleTo(to) - 360 : from.angleTo(to);
    const QColor colour = side_colour(person.skeleton->side(person.skeleton->find(angle.joint)));
    painter.setPen(Qt::NoPen);
    painter.setBrush(QColor(colour.red(), colour.green(), colour.blue(), 130));
    painter.drawPie(QRectF(joint - QPointF(radius, radius), 2 * QSizeF(radius, radius)), qRound(16 * from.angle()),
                    qRound(16 * sweep));
    QRectF label(joint + QPointF(joint.x() < middle ? -radius - 40 * scale : radius, -9 * scale),
                 QSizeF(40, 18) * scale);
    while (std::ranges::any_of(taken, [&](const QRectF& other) { return other.intersects(label); }))
      label.translate(0, 4 * scale);
    taken.push_back(label);
    paint_label(painter, label.topLeft(), QString("%1°").arg(qRound(*value)), scale, colour.lighter(125));
  }
}

}  // namespace

QFont typeface(int pixels, bool bold) {
  static const QString family = [] {
    QFontDatabase::addApplicationFont(QString::fromStdString(data_folder() / "Inter-SemiBold.otf"));
    const int regular = QFontDatabase::addApplicationFont(QString::fromStdString(data_folder() / "Inter-Regular.otf"));
    return QFontDatabase::applicationFontFamilies(regular).value(0, QGuiApplication::font().family());
  }();
  QFont font(family);
  font.setPixelSize(pixels);
  font.setWeight(bold ? QFont::DemiBold : QFont::Normal);
  font.setHintingPreference(QFont::PreferNoHinting);
  font.setStyleStrategy(QFont::NoSubpixelAntialias);
  return font;
}

QColor side_colour(Side side) {
  return side == Side::left ? QColor(0x38bdf8) : side == Side::right ? QColor(0xff9f1c) : QColor(0xf4f6fa);
}

void paint_skeleton(QPainter& painter, const Person& person, const QTransform& view, float confidence,
                    const QColor& colour, double weight) {
  const Skeleton& skeleton = *person.skeleton;
  const double stroke = weight * stroke_of(person, view);
  const auto place = [&](int joint) { return view.map(to_qt(person.keypoints[joint].at)); };
  const auto ink = [&](Side side) { return colour.isValid() ? colour : side_colour(side); };
  const QColor shadow(8, 10, 16, 150);
  for (const bool outline : {true, false}) {
    for (const auto& [a, b] : skeleton.edges) {
      const bool detail = is_detail(skeleton.joints[a]) || is_detail(skeleton.joints[b]);
      if (!visible(person.keypoints[a], confidence) || !visible(person.keypoints[b], confidence) ||
          (outline && (detail || colour.isValid())))
        continue;
      const QColor pen = outline ? shadow : ink(skeleton.side(a) == skeleton.side(b) ? skeleton.side(a) : Side::middle);
      painter.setPen(QPen(pen, outline ? stroke + 2 : detail ? stroke / 2 : stroke, Qt::SolidLine, Qt::FlatCap));
      painter.drawLine(place(a), place(b));
    }
  }
  painter.setPen(Qt::NoPen);
  for (int joint = 0; joint < std::ssize(skeleton.joints); ++joint) {
    if (!visible(person.keypoints[joint], confidence)) continue;
    const bool detail = is_detail(skeleton.joints[joint]) && !skeleton.edges.empty();
    const double radius = detail ? 0.5 * stroke : 1.25 * stroke;
    painter.setBrush(ink(skeleton.side(joint)));
    painter.drawEllipse(place(joint), radius, radius);
    painter.setBrush(Qt::white);
    if (!detail) painter.drawEllipse(place(joint), radius / 2, radius / 2);
  }
}

void paint_text(QPainter& painter, const QRectF& area, const QString& text, const QFont& font, const QColor& colour,
                Qt::Alignment alignment) {
  painter.setFont(font);
  painter.setPen(colour);
  painter.drawText(area, static_cast<int>(alignment | Qt::AlignVCenter),
                   painter.fontMetrics().elidedText(text, Qt::ElideRight, static_cast<int>(area.width())));
}

void paint_label(QPainter& painter, const QPointF& corner, const QString& text, double scale, const QColor& ink) {
  painter.setFont(typeface(qRound(11 * scale), true));
  const QRectF pill(corner, QSizeF(painter.fontMetrics().horizontalAdvance(text) + 12 * scale, 18 * scale));
  painter.setPen(Qt::NoPen);
  painter.setBrush(QColor(8, 10, 16, 190));
  painter.drawRoundedRect(pill, 5 * scale, 5 * scale);
  painter.setPen(ink);
  painter.drawText(pill, Qt::AlignCenter, text);
}

std::string encode_picture(const fs::path& path, const QImage& image) {
  QBuffer bytes;
  const bool jpeg = extension_of(path).starts_with(".jp");
  if (!image.save(&bytes, jpeg ? "jpg" : "png", jpeg ? 95 : -1))
    fail("{}: the picture can't be encoded", path.string());
  return bytes.data().toStdString();
}

void paint_people(QPainter& painter, const std::vector<Person>& people, const QTransform& view, const Overlay& overlay,
                  double text_scale) {
  painter.setRenderHint(QPainter::Antialiasing);
  const bool selection_here = has_id(people, overlay.person);
  for (const Person& person : people) {
    if (!std::isfinite(person.score + person.box.area())) continue;
    const bool selected = person.id == overlay.person, in_focus = selected || !selection_here;
    painter.setOpacity(in_focus ? 1 : 0.45);
    const int joint = person.skeleton->find(overlay.joint);
    if (overlay.heatmap && person.heatmaps.maps && (joint >= 0 || overlay.joint.empty()))
      paint_cells(painter, heat_image(person.heatmaps, joint), person, view);
    const QRectF box = view.mapRect(to_qt(person.box)).adjusted(-8, -10, 8, 8);
    if (overlay.boxes) {
      painter.setBrush(Qt::NoBrush);
      painter.setPen(QPen(QColor(255, 255, 255, 220), 1.2 * text_scale));
      painter.drawRoundedRect(box, 4, 4);
      painter.setPen(QPen(QColor(255, 255, 255, 130), text_scale, Qt::DashLine));
      painter.drawPolygon((crop_transform(person.crop) * view).map(QPolygonF(QRectF(0, 0, 1, 1))));
    }
    if (overlay.skeleton) paint_skeleton(painter, person, view, overlay.confidence);
    if (overlay.angles && in_focus) paint_angles(painter, person, view, overlay.confidence, text_scale);
    if (overlay.boxes || selected || overlay.names.contains(person.id)) {
      QString label = person.id > 0 ? qt(title_of(person.id, overlay.names)) : "#?";
      if (overlay.boxes || !overlay.names.contains(person.id)) label += "  " + QString::number(person.score, 'f', 2);
      paint_label(painter, {box.left(), std::max(box.top() - 20 * text_scale, 2.0)}, label, text_scale);
    }
  }
  painter.setOpacity(1);
}

}  // namespace posescope
