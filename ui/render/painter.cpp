#include "render/painter.h"

#include <QBuffer>
#include <QFontDatabase>
#include <QGuiApplication>

#include "base/error.h"
#include "render/angle_marks.h"
#include "render/part_marks.h"

namespace posescope {
namespace {

bool visible(const Keypoint& k, float confidence) { return k.score >= confidence && drawable(k.at); }

/// Faces, hands and feet have many joints close together, which get finer strokes.
bool is_detail(const std::string& joint) {
  return std::ranges::none_of(std::array{"shoulder", "elbow", "wrist", "hip", "knee", "ankle"},
                              [&](const char* part) { return joint.ends_with(part); });
}

/// Returns the pose without the joints that a hand or the face shows better.
Pose body_of(Pose person) {
  for (int joint = 0; joint < std::ssize(person.keypoints); ++joint) {
    const std::string& name = person.skeleton->joints[joint];
    const Side side = person.skeleton->side(joint);
    const bool in_hand =
        std::ranges::any_of(std::array{"pinky", "index", "thumb", "finger", "hand"}, [&](const char* word) {
          return name.find(word) != std::string::npos && name.find("foot") == std::string::npos;
        });
    const Points& hand = side == Side::left ? person.left_hand : person.right_hand;
    const bool shown_better = in_hand ? !hand.empty() : !person.face.empty() && person.skeleton->on_the_head(joint);
    if (shown_better) person.keypoints[joint].score = -1;
  }
  return person;
}

void paint_person(QPainter& painter, Detection person, const QTransform& view, const Overlay& overlay, bool with_angles,
                  double scale) {
  for (const PointSet& set : point_sets) {
    if (overlay.hidden.*set.part) (person.*set.points).clear();
  }
  if (overlay.privacy != Privacy::off) person.face.clear();  // A face's mesh is a likeness of the person.
  if (!overlay.hidden.mask && (overlay.mask == MaskStyle::outline || overlay.privacy == Privacy::plain))
    paint_outline(painter, person.mask, view, scale);
  const int joint = person.skeleton->find(overlay.joint);
  if (overlay.heatmap && person.heatmaps.maps && (joint >= 0 || overlay.joint.empty()))
    paint_cells(painter, joint >= 0 ? heat_image(person.heatmaps, joint) : body_glow(person), person, view);
  if (with_angles) paint_angle_arcs(painter, person, view, overlay.confidence);
  if (overlay.skeleton) paint_skeleton(painter, body_of(person), view, overlay.confidence);
  paint_face(painter, person.face, view, scale);
  paint_hand(painter, person.left_hand, Side::left, view, scale);
  paint_hand(painter, person.right_hand, Side::right, view, scale);
}

}  // namespace

double stroke_of(const Pose& person, const QTransform& view) {
  const QRectF box = view.mapRect(to_qt(person.box));
  return std::clamp(std::max(box.width(), box.height()) / 80, 1.6, 9.0);
}

QFont typeface(int pixels, bool bold) {
  static const QString family = [] {
    QFontDatabase::addApplicationFont(qt(data_folder() / "Inter-SemiBold.otf"));
    const int regular = QFontDatabase::addApplicationFont(qt(data_folder() / "Inter-Regular.otf"));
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
  if (side == Side::left) return QColor(0x38bdf8);
  if (side == Side::right) return QColor(0xff9f1c);
  return QColor(0xf4f6fa);
}

QColor lane_colour(size_t lane) {
  constexpr std::array<QRgb, 4> colours{0x2dd4bf, 0x8ab4ff, 0xb5e655, 0xd7dde8};
  return colours[lane % colours.size()];
}

void paint_skeleton(QPainter& painter, const Pose& person, const QTransform& view, float confidence,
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
      const Side side = skeleton.side(a) == skeleton.side(b) ? skeleton.side(a) : Side::middle;
      const double width = detail ? stroke / 2 : stroke;
      painter.setPen(QPen(outline ? shadow : ink(side), outline ? stroke + 2 : width, Qt::SolidLine, Qt::FlatCap));
      painter.drawLine(place(a), place(b));
    }
  }
  painter.setPen(Qt::NoPen);
  for (int joint = 0; joint < std::ssize(skeleton.joints); ++joint) {
    if (!visible(person.keypoints[joint], confidence)) continue;
    const bool detail = is_detail(skeleton.joints[joint]) && !skeleton.edges.empty();
    const double radius = detail ? 0.5 * stroke : 1.25 * stroke;
    if (person.keypoints[joint].placed) {  // A square tells it from the model's own joints.
      const QRectF square(place(joint) - QPointF(1.4, 1.4) * stroke, QSizeF(2.8, 2.8) * stroke);
      painter.fillRect(square.adjusted(-1.5, -1.5, 1.5, 1.5), Qt::white);
      painter.fillRect(square, ink(skeleton.side(joint)));
      continue;
    }
    painter.setBrush(ink(skeleton.side(joint)));
    painter.drawEllipse(place(joint), radius, radius);
    painter.setBrush(Qt::white);
    if (!detail) painter.drawEllipse(place(joint), radius / 2, radius / 2);
  }
}

void paint_trail(QPainter& painter, std::span<const Sample> samples, const std::string& joint, const QTransform& view,
                 double scale) {
  const int place = samples.empty() ? -1 : samples[0].body->skeleton->find(joint);
  if (place < 0) return;
  painter.setRenderHint(QPainter::Antialiasing);
  for (const bool outline : {true, false}) {
    painter.setPen(
        QPen(outline ? QColor(8, 10, 16) : QColor(0xfde047), (outline ? 4 : 2.2) * scale, Qt::SolidLine, Qt::RoundCap));
    for (size_t i = 1; i < samples.size(); ++i) {
      const Keypoint &from = samples[i - 1].body->keypoints[place], &to = samples[i].body->keypoints[place];
      if (samples[i].frame == samples[i - 1].frame + 1 && visible(from, default_confidence) &&
          visible(to, default_confidence))
        painter.drawLine(view.map(QLineF(to_qt(from.at), to_qt(to.at))));
    }
  }
}

void paint_text(QPainter& painter, const QRectF& area, const QString& text, const QFont& font, const QColor& colour,
                Qt::Alignment alignment) {
  painter.setFont(font);
  painter.setPen(colour);
  painter.drawText(area, static_cast<int>(alignment | Qt::AlignVCenter),
                   painter.fontMetrics().elidedText(text, Qt::ElideRight, static_cast<int>(area.width())));
}

QSizeF label_size(const QString& text, double scale) {
  return {QFontMetrics(typeface(qRound(11 * scale), true)).horizontalAdvance(text) + 12 * scale, 18 * scale};
}

void paint_label(QPainter& painter, const QPointF& corner, const QString& text, double scale, const QColor& ink) {
  painter.setFont(typeface(qRound(11 * scale), true));
  const QRectF pill(corner, label_size(text, scale));
  painter.setPen(Qt::NoPen);
  painter.setBrush(QColor(8, 10, 16, 190));
  painter.drawRoundedRect(pill, 5 * scale, 5 * scale);
  painter.setPen(ink);
  painter.drawText(pill, Qt::AlignCenter, text);
}

void paint_label_over(QPainter& painter, const QRectF& box, const QRectF& room, const QString& text, double scale) {
  const double left = std::max(std::min(box.left(), room.right() - label_size(text, scale).width()), room.left());
  paint_label(painter, {left, std::max(box.top() - 20 * scale, room.top() + 2)}, text, scale);
}

std::string encode_picture(const fs::path& path, const QImage& image) {
  QBuffer bytes;
  const bool jpeg = extension_of(path).starts_with(".jp");
  constexpr int quick_png = 80;  // For a PNG, a higher quality is less compression.
  if (!image.save(&bytes, jpeg ? "jpg" : "png", jpeg ? 95 : quick_png))
    fail("{}: the picture can't be encoded", path.string());
  return bytes.data().toStdString();
}

void paint_picture(QPainter& painter, FramePainter& frames, const Result& result, const QTransform& view,
                   const QRectF& area, const Overlay& overlay) {
  const cv::Mat image = private_picture(result, overlay.privacy);
  frames.paint(painter, image, view, area);
  if (result.parts.mask && !overlay.hidden.mask && overlay.mask != MaskStyle::outline &&
      overlay.privacy != Privacy::plain)
    paint_veil(painter, image, result.people, view, overlay.mask);
}

QRectF picture_area(const Frame& frame, const QTransform& view, const QRectF& area) {
  return view.mapRect(QRectF(-0.5, -0.5, frame.size().width, frame.size().height)) & area;
}

void paint_people(QPainter& painter, const Result& result, const QTransform& view, const QRectF& area,
                  const Overlay& overlay, double scale) {
  const QRectF room = picture_area(result.frame, view, area);
  painter.save();
  painter.setClipRect(room.toRect());
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setOpacity(0.55);  // The person must show through.
  if (overlay.heatmap && overlay.joint.empty()) paint_score_map(painter, result.scores, view);
  const bool selection_here = std::ranges::any_of(
      result.people, [&](const Detection& person) { return overlay.selected && overlay.selected == person.id; });
  std::vector<AngleLabel> angles;
  for (const Detection& person : result.people) {
    if (!std::isfinite(person.score + person.box.area())) continue;
    const bool selected = overlay.selected && overlay.selected == person.id, in_focus = selected || !selection_here;
    painter.setOpacity(in_focus ? 1 : 0.45);
    paint_person(painter, person, view, overlay, overlay.angles && in_focus, scale);
    if (overlay.angles && in_focus) place_angle_labels(person, result.people, view, room, overlay, scale, angles);
    const QRectF box = view.mapRect(to_qt(person.box)).adjusted(-8, -10, 8, 8);
    if (overlay.boxes) {
      painter.setBrush(Qt::NoBrush);
      painter.setPen(QPen(QColor(255, 255, 255, 220), 1.2 * scale));
      painter.drawRoundedRect(box, 4, 4);
      painter.setPen(QPen(QColor(255, 255, 255, 130), scale, Qt::DashLine));
      painter.drawPolygon((crop_transform(person.crop) * view).map(QPolygonF(QRectF(0, 0, 1, 1))));
    }
    const bool named = person.id && overlay.names.contains(*person.id);
    if (overlay.boxes || selected || named) {
      QString label = person.id ? qt(title_of(*person.id, overlay.names)) : "#?";
      if (overlay.boxes || !named) label += "  " + QString::number(person.score, 'f', 2);
      paint_label_over(painter, box, room, label, scale);
    }
  }
  painter.setOpacity(1);
  for (const AngleLabel& label : angles) {
    const QColor ink = side_colour(side_of(label.angle)).lighter(125);
    paint_label(painter, label.place.topLeft(), label.text, scale, ink);
  }
  painter.restore();
}

}  // namespace posescope
