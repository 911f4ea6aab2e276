#pragma once

#include <QPainter>

#include "results/excerpt.h"

// Charts and tables of angles, for the window, the figure and the video alike.
namespace posescope {

struct ChartColours {
  QColor paper, line, text, muted, accent;
};

/// The angles that share a chart: a left and a right one, or the trunk's.
struct Chart {
  QString title;
  size_t first, count;
};

const std::vector<Chart>& all_charts();
size_t chart_of(size_t angle);

inline const QString angles_note =
    "Angles are in the plane of the picture. 180° is straight, and a lean of 0° is upright.";

/// "3 repetitions of the left knee, 1 unfinished"
QString describe_repetitions(const RangeOfMotion& range);

/// "1:05.250", with this many decimals.
QString clock_text(double seconds, int decimals = 3);

/// Round times within the period, at least `gap` pixels apart if it is this wide, and their labels.
std::vector<std::pair<double, QString>> time_ticks(Period period, double width, double gap);

/// The unbroken stretches of one angle, as (time, degrees). Of the samples within each `grain` of time, only the least
/// and the greatest are kept.
std::vector<QPolygonF> stretches_of(std::span<const AngleSample> samples, size_t angle, double grain);

/// The part of a chart's area that is within its axes.
QRectF plot_of(const QRectF& area);
double x_of(double time, Period period, const QRectF& plot);

/// With a scale that is fitted to what the period holds, and the repetitions marked.
void paint_chart(QPainter& painter, const QRectF& area, const Chart& chart, std::span<const AngleSample> samples,
                 const RangeOfMotion& range, Period period, const ChartColours& colours);

/// Under a heading, a row for each chart.
QRectF table_row(const QRectF& area, size_t chart);

/// Each angle's least, greatest and range, and before them its value `now` if that is given.
void paint_table(QPainter& painter, const QRectF& area, const RangeOfMotion& range, const Angles* now,
                 const ChartColours& colours);

/// "L 92°" and "R 104°", ending at the area's right.
void paint_readings(QPainter& painter, const QRectF& area, const Chart& chart, const Angles& now,
                    const ChartColours& colours);

/// All NaN if the person is not in this frame.
Angles angles_at(std::span<const AngleSample> samples, int64_t frame);

}  // namespace posescope
