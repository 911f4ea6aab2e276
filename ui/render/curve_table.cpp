#include "render/curve_table.h"

namespace posescope {
namespace {

constexpr double title_width = 84, side_gap = 10;

/// Paints texts in even columns, each set to the right.
void paint_cells(QPainter& painter, const QRectF& row, const QStringList& cells, const QFont& font, const QColor& ink) {
  const double pitch = row.width() / static_cast<double>(cells.size());
  for (double x = row.left(); const QString& cell : cells) {
    paint_text(painter, {x - 8, row.top(), pitch + 8, row.height()}, cell, font, ink, Qt::AlignRight);
    x += pitch;
  }
}

void paint_travel(QPainter& painter, const QRectF& area, const Measurements& measurements,
                  const ChartColours& colours) {
  const Chart &length = measurements.charts.front(), &speed = measurements.charts.back();
  const Travel travel = measurements.travel.value_or(Travel{NAN, NAN, NAN, NAN, NAN});
  const QRectF headings = table_row(area, 4).adjusted(0, 0, -6, 0), figures = table_row(area, 5).adjusted(0, 0, -6, 0);
  painter.fillRect(QRectF(area.left() + 6, table_row(area, 3).center().y(), area.width() - 12, 1), colours.line);
  paint_cells(painter, headings, {"time", "distance", "along the path", "rise", "top speed"}, typeface(10),
              colours.muted);
  paint_cells(painter, figures,
              {Chart{.decimals = 3}.text(travel.time) + " s", length.text(travel.distance) + length.unit,
               length.text(travel.length) + length.unit, length.text(travel.rise) + length.unit,
               speed.text(travel.top_speed) + speed.unit},
              typeface(13, true), colours.text);
}

}  // namespace

QRectF table_row(const QRectF& area, size_t chart) {
  constexpr double heading = 32, rows = 6;
  const double height = (area.height() - heading) / rows;
  return {area.left(), area.top() + heading + height * static_cast<double>(chart), area.width(), height};
}

void paint_table(QPainter& painter, const QRectF& area, const Measurements& measurements, std::optional<int64_t> frame,
                 const ChartColours& colours) {
  const std::vector<Curve>& sides = measurements.charts[0].curves;
  const double width = (area.width() - title_width - 6 + side_gap) / static_cast<double>(sides.size()) - side_gap;
  const auto part = [&](const QRectF& row, size_t side) {
    return QRectF(area.left() + title_width + static_cast<double>(side) * (width + side_gap), row.top(), width,
                  row.height());
  };
  const QRectF top(area.topLeft(), QSizeF(area.width(), 15)), headings = top.translated(0, 16);
  if (!measurements.of_a_path) {
    paint_text(painter, top.translated(6, 0), "degrees", typeface(10), colours.muted);
    paint_text(painter, headings.translated(6, 0),
               measurements.kind == AngleKind::space ? "in space" : "in the picture", typeface(10), colours.muted);
  }
  for (size_t side = 0; side < sides.size(); ++side) {
    paint_cells(painter, part(headings, side), QStringList{"now", "least", "most", "range"}.mid(frame ? 0 : 1),
                typeface(10), colours.muted);
    if (measurements.of_a_path) continue;
    const QRectF over = part(top, side).adjusted(8, 0, 0, 0);
    const QColor ink = ink_of(sides[side], colours);
    paint_text(painter, over, side == 0 ? "Left" : "Right", typeface(11, true), ink, Qt::AlignHCenter);
    painter.fillRect(QRectF(over.left(), over.bottom(), over.width(), 1), translucent(ink, 120));
  }
  for (size_t place = 0; const Chart& chart : measurements.charts) {
    const QRectF row = table_row(area, place++);
    paint_text(painter, row.translated(6, 0), chart.title + (measurements.of_a_path ? "," + chart.unit : ""),
               typeface(12), colours.text);
    for (size_t side = 0; const Curve& curve : chart.curves) {
      QRectF cells = part(row, side++);
      if (frame) {
        paint_cells(painter, cells, {chart.text(curve.at(*frame)), "", "", ""}, typeface(12), ink_of(curve, colours));
        cells.setLeft(cells.left() + width / 4);
      }
      const Extent extent = curve.extent;
      if (extent.empty() && curve.seen > 0 && !measurements.of_a_path) {
        paint_cells(painter, cells, {"seen in only " + share_text(curve.seen)}, typeface(11), colours.muted);
        continue;
      }
      paint_cells(painter, cells,
                  {chart.text(extent.least), chart.text(extent.most),
                   (curve.oblique ? "≈" : "") + chart.text(extent.most - extent.least)},
                  typeface(12), curve.oblique ? colours.muted : colours.text);
    }
  }
  if (measurements.of_a_path) paint_travel(painter, area, measurements, colours);
}

}  // namespace posescope
