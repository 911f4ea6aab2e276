#pragma once

#include <QColor>
#include <QFont>

#include "render/heat.h"
#include "results/formats.h"

namespace posescope {

/// What to draw over a frame.
struct Overlay {
  bool skeleton = true, heatmap = false, boxes = false, angles = false, mirror = false;
  float confidence = default_confidence;
  std::string joint;  // the only one whose heatmap glows, or ""
  int person = 0;     // the selected id, or 0
  Names names{};
  std::optional<size_t> chart{};  // of those in curves.h; by default, that of the repetitions
};

inline QString qt(const std::string& text) { return QString::fromStdString(text); }

/// The bundled typeface. Needs a QGuiApplication.
QFont typeface(int pixels, bool bold = false);

/// Blue and orange, which stay apart in every kind of colour blindness.
QColor side_colour(Side side);

/// In the sides' colours, unless `colour` is valid.
void paint_skeleton(QPainter& painter, const Person& person, const QTransform& view, float confidence,
                    const QColor& colour = {}, double weight = 1);

void paint_people(QPainter& painter, const std::vector<Person>& people, const QTransform& view, const Overlay& overlay,
                  double text_scale = 1);

/// One line, shortened to fit.
void paint_text(QPainter& painter, const QRectF& area, const QString& text, const QFont& font, const QColor& colour,
                Qt::Alignment alignment = Qt::AlignLeft);

/// White text on a dark pill, with its top left corner at `corner`.
void paint_label(QPainter& painter, const QPointF& corner, const QString& text, double scale = 1,
                 const QColor& ink = Qt::white);

/// As JPEG if the name says so, or else as PNG.
std::string encode_picture(const fs::path& path, const QImage& image);

Format figure_format();

/// The data formats, and those that hold pictures.
std::vector<Format> all_formats(const Overlay& overlay);

}  // namespace posescope
