#pragma once

#include <QColor>
#include <QFont>

#include "render/frame_painter.h"
#include "render/heat.h"
#include "results/privacy.h"

namespace posescope {

enum class MaskStyle { outline, dim, blur };

/// Says what to draw over a frame.
struct Overlay {
  bool skeleton = true, heatmap = false, boxes = false, angles = false, mirror = false;
  float confidence = default_confidence;
  std::string joint;              // Only this joint's heatmap glows, unless this is "".
  std::optional<int> selected{};  // This is the id of the person whom the user has selected.
  Names names{};
  std::optional<size_t> chart{};  // This is a place among the charts. The default is that of the repetitions.
  std::string trail{};            // This joint leaves a trail, and its path is charted in place of the angles.
  bool flexion = false;           // Angles are shown as clinical flexion.
  Parts hidden{};                 // The other parts are drawn if the people have them.
  MaskStyle mask = MaskStyle::outline;
  Privacy privacy = Privacy::off;
};

inline QString qt(const std::string& text) { return QString::fromStdString(text); }
inline QPointF to_qt(Point p) { return {p.x, p.y}; }
inline QRectF to_qt(const Box& box) { return {box.x, box.y, box.width, box.height}; }

/// Tells whether a point is a number, and not so far out that drawing to it would take long.
inline bool drawable(Point p) { return std::abs(p.x) + std::abs(p.y) < 1e6F; }

inline QColor translucent(QColor colour, int alpha) {
  colour.setAlpha(alpha);
  return colour;
}

/// Returns the bundled typeface. It needs a QGuiApplication.
QFont typeface(int pixels, bool bold = false);

/// Left is blue and right is orange, which stay apart in every kind of colour blindness.
QColor side_colour(Side side);

/// Returns a lane's colour on a dark ground. None is a warning's amber or red, or the heatmaps' violet.
QColor lane_colour(size_t lane);

/// Paints the skeleton in the sides' colours, unless `colour` is valid.
void paint_skeleton(QPainter& painter, const Pose& person, const QTransform& view, float confidence,
                    const QColor& colour = {}, double weight = 1);

/// Returns the width of the person's limbs on the screen.
double stroke_of(const Pose& person, const QTransform& view);

/// Paints the frame within `area`, as privacy and the mask leave it.
void paint_picture(QPainter& painter, FramePainter& frames, const Result& result, const QTransform& view,
                   const QRectF& area, const Overlay& overlay);

/// Returns where the frame lies, as far as that is within `area`.
QRectF picture_area(const Frame& frame, const QTransform& view, const QRectF& area);

/// Nothing is drawn outside the picture. `scale` is that of text and thin lines.
void paint_people(QPainter& painter, const Result& result, const QTransform& view, const QRectF& area,
                  const Overlay& overlay, double scale);

/// A trail reaches back this many real seconds.
constexpr double trail_seconds = 2;

/// Paints the line that a joint follows in these samples, with a gap wherever it is not seen.
void paint_trail(QPainter& painter, std::span<const Sample> samples, const std::string& joint, const QTransform& view,
                 double scale);

/// Paints one line, shortened to fit.
void paint_text(QPainter& painter, const QRectF& area, const QString& text, const QFont& font, const QColor& colour,
                Qt::Alignment alignment = Qt::AlignLeft);

QSizeF label_size(const QString& text, double scale);
/// The label stays within `room`, though the box may not.
void paint_label_over(QPainter& painter, const QRectF& box, const QRectF& room, const QString& text, double scale = 1);

/// Paints white text on a dark pill, with its top left corner at `corner`.
void paint_label(QPainter& painter, const QPointF& corner, const QString& text, double scale = 1,
                 const QColor& ink = Qt::white);

/// Encodes the picture as JPEG if the name says so, or else as PNG.
std::string encode_picture(const fs::path& path, const QImage& image);

}  // namespace posescope
