#include "render/painter.h"

#include <QFontDatabase>
#include <QGuiApplication>
#include <opencv2/imgproc.hpp>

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
    const auto place = [&](const std::string& name) { return view.map(to_qt(person.joint(name)->at)); };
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

QRgb heat_colour(float probability) {
  static const auto ramp = [] {
    cv::Mat1b levels(1, 256);
    for (int i = 0; i < 256; ++i) levels(i) = static_cast<uchar>(60 + i * 195 / 255);
    cv::Mat3b bgr;
    cv::applyColorMap(levels, bgr, cv::COLORMAP_INFERNO);
    std::array<QRgb, 256> colours{};
    for (int i = 0; i < 256; ++i)
      colours[i] = qPremultiply(qRgba(bgr(i)[2], bgr(i)[1], bgr(i)[0], std::clamp(4 * (i - 3), 0, 225)));
    return colours;
  }();
  return ramp[static_cast<size_t>(255 * std::max(0.0F, std::min(probability, 1.0F)))];
}

QImage heat_image(const Heatmaps& heatmaps, int joint) {
  const Shape& shape = heatmaps.maps.shape;
  const int64_t first = std::max(joint, 0), last = joint < 0 ? shape[0] : joint + 1, step = heatmaps.maps.strides[0];
  QImage image(static_cast<int>(shape[2]), static_cast<int>(shape[1]), QImage::Format_ARGB32_Premultiplied);
  for (int y = 0; y < image.height(); ++y) {
    auto* row = reinterpret_cast<QRgb*>(image.scanLine(y));
    for (int x = 0; x < image.width(); ++x) {
      const float* cell = heatmaps.maps.floats() + y * heatmaps.maps.strides[1] + x * heatmaps.maps.strides[2];
      float hottest = -6;  // too cold to show, as a logit too
#pragma omp simd reduction(max : hottest)
      for (int64_t j = first; j < last; ++j) hottest = cell[j * step] > hottest ? cell[j * step] : hottest;
      row[x] = hottest > -6 ? heat_colour(heatmaps.probability(hottest)) : 0;
    }
  }
  return image;
}

QTransform fit(cv::Size frame, const QRectF& area, bool mirror) {
  const double scale = std::min(area.width() / frame.width, area.height() / frame.height);
  // Pixel centres have whole coordinates, so the picture begins at -0.5.
  return QTransform::fromTranslate(area.center().x(), area.center().y())
      .scale(mirror ? -scale : scale, scale)
      .translate(0.5 - frame.width / 2.0, 0.5 - frame.height / 2.0);
}

QTransform crop_transform(const Crop& crop) {
  const Point origin = crop.to_frame({0, 0}), right = crop.to_frame({1, 0}) - origin,
              down = crop.to_frame({0, 1}) - origin;
  return {right.x, right.y, down.x, down.y, origin.x, origin.y};
}

void paint_frame(QPainter& painter, const cv::Mat& image, const QTransform& view, const QRectF& area) {
  // Only the visible part is scaled, by OpenCV, which is several times quicker at it than QPainter.
  const QRect part =
      view.inverted().mapRect(area).translated(0.5, 0.5).toAlignedRect() & QRect(0, 0, image.cols, image.rows);
  const double ratio = painter.device()->devicePixelRatioF();
  const QRect target =
      (view * QTransform::fromScale(ratio, ratio)).mapRect(QRectF(part).translated(-0.5, -0.5)).toRect();
  if (part.isEmpty() || target.isEmpty()) return;
  // Panes side by side mostly want the same pixels. Holding the source keeps its address from being reused.
  thread_local cv::Mat source, scaled;
  thread_local bool mirrored = false;
  cv::Mat pixels = image(cv::Rect(part.x(), part.y(), part.width(), part.height()));
  const cv::Size size(target.width(), target.height());
  if (pixels.data != source.data || pixels.size() != source.size() || size != scaled.size() ||
      mirrored != (view.m11() < 0)) {
    source = pixels;
    mirrored = view.m11() < 0;
    // Scaling to twice the size and then averaging avoids shimmer, at a cost that doesn't grow with the frame.
    if (pixels.cols > 3 * size.width) cv::resize(source, pixels, size * 2, 0, 0, cv::INTER_LINEAR);
    cv::Mat small;
    cv::resize(pixels, small, size, 0, 0, cv::INTER_LINEAR);
    cv::cvtColor(small, scaled, cv::COLOR_BGR2BGRA);
    if (mirrored) cv::flip(scaled, scaled, 1);
  }
  painter.drawImage(
      QRectF(QPointF(target.topLeft()) / ratio, QSizeF(target.size()) / ratio),
      QImage(scaled.data, scaled.cols, scaled.rows, static_cast<qsizetype>(scaled.step), QImage::Format_RGB32));
}

void paint_cells(QPainter& painter, const QImage& cells, const Person& person, const QTransform& view) {
  painter.save();
  painter.setRenderHint(QPainter::SmoothPixmapTransform);
  painter.setRenderHint(QPainter::Antialiasing, false);
  painter.setTransform(QTransform::fromScale(1 / person.heatmaps.span.x, 1 / person.heatmaps.span.y) *
                           crop_transform(person.crop) * view,
                       true);
  // Most cells are empty, and drawing costs by area.
  const cv::Mat colours(cells.height(), cells.width(), CV_32S, const_cast<uchar*>(cells.bits()), cells.bytesPerLine());
  const cv::Rect used = cv::boundingRect(colours != 0);
  const QRect part = QRect(used.x, used.y, used.width, used.height).adjusted(-1, -1, 1, 1) & cells.rect();
  painter.drawImage(QPointF(part.topLeft()) - QPointF(0.5, 0.5), cells, part);
  painter.restore();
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

void paint_label(QPainter& painter, const QPointF& corner, const QString& text, double scale, const QColor& ink) {
  painter.setFont(typeface(qRound(11 * scale), true));
  const QRectF pill(corner, QSizeF(painter.fontMetrics().horizontalAdvance(text) + 12 * scale, 18 * scale));
  painter.setPen(Qt::NoPen);
  painter.setBrush(QColor(8, 10, 16, 190));
  painter.drawRoundedRect(pill, 5 * scale, 5 * scale);
  painter.setPen(ink);
  painter.drawText(pill, Qt::AlignCenter, text);
}

void paint_people(QPainter& painter, const std::vector<Person>& people, const QTransform& view, const Overlay& overlay,
                  double text_scale) {
  painter.setRenderHint(QPainter::Antialiasing);
  const bool selection_here = std::ranges::count(people, overlay.person, &Person::id) > 0;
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
    if (overlay.boxes || selected) {
      paint_label(painter, {box.left(), std::max(box.top() - 20 * text_scale, 2.0)},
                  QString("#%1  %2").arg(person.id).arg(person.score, 0, 'f', 2), text_scale);
    }
  }
  painter.setOpacity(1);
}

}  // namespace posescope
