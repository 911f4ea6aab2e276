#pragma once

#include <QPainter>

#include "render/measurements.h"

// These functions paint charts, for the window, the figure and the video alike.
namespace posescope {

struct ChartColours {
  QColor paper, line, text, muted, accent;
};

QColor ink_of(const Curve& curve, const ChartColours& colours);

/// Returns a text like "1:05.250", with this many decimals.
QString clock_text(double seconds, int decimals = 3);

/// Returns round times within the period, at least `gap` pixels apart if it is this wide, and their labels.
std::vector<std::pair<double, QString>> time_ticks(Period period, double width, double gap);

/// Returns the unbroken stretches of a curve, as (time, value). Of the points within each `grain` of time, only the
/// least and the greatest are kept.
std::vector<QPolygonF> stretches_of(std::span<const CurvePoint> points, double grain);

/// Returns the part of a chart's area that is within its axes.
QRectF plot_of(const QRectF& area);
double x_of(double time, Period period, const QRectF& plot);

/// Paints a chart whose axis is fitted to what the period holds, with the repetitions and jumps marked.
void paint_chart(QPainter& painter, const QRectF& area, const Chart& chart, const Measurements& measured, Period period,
                 const ChartColours& colours);

/// Paints texts like "L 92°" and "R 104°", which end at the area's right.
void paint_readings(QPainter& painter, const QRectF& area, const Chart& chart, int64_t frame,
                    const ChartColours& colours);

}  // namespace posescope
