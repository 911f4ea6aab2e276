#pragma once

#include <QPainter>

#include "results/excerpt.h"

// These functions paint charts and tables of angles, for the window, the figure and the video alike.
namespace posescope {

struct ChartColours {
  QColor paper, line, text, muted, accent;
};

/// Holds the angles that share a chart: a left and a right one, or the trunk's.
struct Chart {
  QString title;
  size_t first, count;
};

const std::vector<Chart>& all_charts();
size_t chart_of(size_t angle);

inline const QString angles_note =
    "Angles are in the plane of the picture. 180° is straight, and a lean of 0° is upright.";

/// Returns a text like "3 repetitions of the left knee, 1 unfinished".
QString describe_repetitions(const RangeOfMotion& range);

/// Returns a text like "1:05.250", with this many decimals.
QString clock_text(double seconds, int decimals = 3);

/// Returns round times within the period, at least `gap` pixels apart if it is this wide, and their labels.
std::vector<std::pair<double, QString>> time_ticks(Period period, double width, double gap);

/// Returns the unbroken stretches of one angle, as (time, degrees). Of the samples within each `grain` of time, only
/// the least and the greatest are kept.
std::vector<QPolygonF> stretches_of(std::span<const AngleSample> samples, size_t angle, double grain);

/// Returns the part of a chart's area that is within its axes.
QRectF plot_of(const QRectF& area);
double x_of(double time, Period period, const QRectF& plot);

/// Paints a chart whose scale is fitted to what the period holds, with the repetitions marked.
void paint_chart(QPainter& painter, const QRectF& area, const Chart& chart, std::span<const AngleSample> samples,
                 const RangeOfMotion& range, Period period, const ChartColours& colours);

/// Returns the place of a chart's row in the table, under its heading.
QRectF table_row(const QRectF& area, size_t chart);

/// Paints each angle's least, greatest and range, and before them its value `now` if that is given.
void paint_table(QPainter& painter, const QRectF& area, const RangeOfMotion& range, const Angles* now,
                 const ChartColours& colours);

/// Paints texts like "L 92°" and "R 104°", which end at the area's right.
void paint_readings(QPainter& painter, const QRectF& area, const Chart& chart, const Angles& now,
                    const ChartColours& colours);

/// Returns the angles in a frame, which are all NaN if the person is not in it.
Angles angles_at(std::span<const AngleSample> samples, int64_t frame);

}  // namespace posescope
