#include "render/curves.h"

#include "render/painter.h"

namespace posescope {
namespace {

struct ValueAxis {
  double low, high, interval;
};

ValueAxis axis_for(const Chart& chart, Extent extent, double height) {
  constexpr double least_gap = 22;  // The marks are at least this many pixels apart.
  if (extent.empty()) extent = {0, static_cast<float>(18 * chart.least_range)};
  const double spare = std::max(0.0, chart.least_range - (extent.most - extent.least)) / 2;
  const double low = extent.least >= 0 ? std::max(0.0, extent.least - spare) : extent.least - spare,
               high = extent.most + spare, decade = std::pow(10, std::floor(std::log10(high - low)) - 1);
  std::vector<double> intervals{5, 10, 20, 30, 45, 60, 90, 180};
  if (chart.unit != "°") intervals = {decade, 2 * decade, 5 * decade, 10 * decade, 20 * decade, 50 * decade};
  ValueAxis axis{};
  for (const double interval : intervals) {
    axis = {std::floor(low / interval) * interval, std::ceil(high / interval) * interval, interval};
    if (height * interval / (axis.high - axis.low) >= least_gap) break;
  }
  return axis;
}

/// Returns the points within the period, and one more on each side, so that the lines reach the edges.
std::span<const CurvePoint> points_shown(std::span<const CurvePoint> points, Period period) {
  const std::span<const CurvePoint> inside = within(points, period);
  const auto from = static_cast<size_t>(std::max<std::ptrdiff_t>(0, inside.data() - points.data() - 1));
  return points.subspan(from, std::min(inside.size() + 2, points.size() - from));
}

void paint_repetitions(QPainter& painter, const QRectF& plot, const Repetitions& repetitions, Period period,
                       const ChartColours& colours) {
  for (int number = 0; const Repetition& repetition : repetitions.all) {
    number += repetition.finished ? 1 : 0;
    const double left = x_of(repetition.start.time, period, plot), right = x_of(repetition.end.time, period, plot);
    const QRectF band = QRectF(left, plot.top() - 16, right - left, plot.height() + 16) & plot.adjusted(0, -16, 0, 0);
    if (band.isEmpty()) continue;
    painter.fillRect(band.adjusted(band.width() > 4 ? 1 : 0, 0, 0, 0),
                     translucent(colours.accent, repetition.finished ? 36 : 16));
    QString label = QString::number(number);
    if (!repetition.finished) label = band.width() > 64 ? "unfinished" : "…";
    if (band.width() > 7.0 * static_cast<double>(QString::number(number).size()) + 4)
      paint_text(painter, {band.left(), band.top(), band.width(), 16}, label, typeface(10, true), colours.accent,
                 Qt::AlignHCenter);
  }
}

/// Marks each flight with a bar along the time axis, under its height and time as far as there is room.
void paint_jumps(QPainter& painter, const QRectF& plot, std::span<const Jump> jumps, Period period,
                 const ChartColours& colours) {
  constexpr double label_width = 38;
  double free_from = plot.left();
  for (const Jump& jump : jumps) {
    const double left = x_of(jump.takeoff, period, plot), right = x_of(jump.landing, period, plot);
    const QRectF bar = QRectF(left, plot.bottom() - 3, std::max(right - left, 1.0), 3) & plot;
    if (bar.isEmpty()) continue;
    painter.fillRect(bar, colours.text);
    const QRectF label(bar.center().x() - label_width / 2, bar.top() - 14, label_width, 13);
    if (label.left() < free_from) continue;
    free_from = label.right();
    paint_text(painter, label, QString::number(jump.height(), 'f', 2) + " m", typeface(10, true), colours.text,
               Qt::AlignHCenter);
    paint_text(painter, label.translated(0, -12), QString::number(jump.flight(), 'f', 2) + " s", typeface(10),
               colours.muted, Qt::AlignHCenter);
  }
}

}  // namespace

QColor ink_of(const Curve& curve, const ChartColours& colours) {
  if (curve.side == Side::middle) return colours.text;
  return side_colour(curve.side).darker(colours.paper.lightness() > 128 ? 135 : 100);
}

QString clock_text(double seconds, int decimals) {
  const double resolution = std::pow(10, decimals), whole = rounded(seconds, resolution),
               minutes = std::floor(whole / 60);
  return QString("%1:%2")
      .arg(minutes, 0, 'f', 0)
      .arg(whole - 60 * minutes, decimals > 0 ? decimals + 3 : 2, 'f', decimals, '0');
}

std::vector<std::pair<double, QString>> time_ticks(Period period, double width, double gap) {
  const double least = (period.end - period.start) * gap / width;
  if (!(least > 0 && period.end < 1e9)) return {};
  constexpr std::array<double, 18> intervals{0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1,   2,   5,
                                             10,   15,   30,   60,  120, 300, 600, 900, 1800};
  const double interval =
      least > intervals.back() ? std::ceil(least / 3600) * 3600 : *std::ranges::lower_bound(intervals, least);
  int decimals = 0;
  if (interval < 1) decimals = 1;
  if (interval < 0.1) decimals = 2;
  std::vector<std::pair<double, QString>> ticks;
  for (auto count = static_cast<int64_t>(std::ceil(period.start / interval - 1e-6));; ++count) {
    const double time = static_cast<double>(count) * interval;
    if (time > period.end + same_time) return ticks;
    if (time >= 0)
      ticks.emplace_back(time,
                         period.end > 90 ? clock_text(time, decimals) : QString::number(time, 'f', decimals) + " s");
  }
}

std::vector<QPolygonF> stretches_of(std::span<const CurvePoint> points, double grain) {
  std::vector<QPolygonF> lines;
  const CurvePoint* last = nullptr;
  double grain_start = 0;
  int in_grain = 0;
  for (const CurvePoint& sample : points) {
    const QPointF point(sample.time, sample.value);
    const bool broken = last == nullptr || (sample.frame > last->frame + 1 && sample.time > last->time + grain);
    last = &sample;
    if (broken) lines.emplace_back();
    if (broken || sample.time >= grain_start + grain) {
      grain_start = sample.time;
      in_grain = 0;
    }
    QPolygonF& line = lines.back();
    if (++in_grain <= 2) {
      line << point;
      continue;
    }
    QPointF &one = line[line.size() - 2], &other = line.back();
    QPointF &low = one.y() < other.y() ? one : other, &high = one.y() < other.y() ? other : one;
    low.setY(std::min(low.y(), point.y()));
    high.setY(std::max(high.y(), point.y()));
  }
  return lines;
}

QRectF plot_of(const QRectF& area) { return area.adjusted(34, 16, -8, -18); }

double x_of(double time, Period period, const QRectF& plot) {
  return plot.left() + plot.width() * (time - period.start) / std::max(period.end - period.start, 1e-6);
}

void paint_chart(QPainter& painter, const QRectF& area, const Chart& chart, const Measurements& measured, Period period,
                 const ChartColours& colours) {
  const QRectF plot = plot_of(area);
  if (plot.isEmpty()) return;
  Extent extent;
  for (const Curve& curve : chart.curves) {
    for (const CurvePoint& point : points_shown(curve.points, period)) extent.add(static_cast<float>(point.value));
  }
  const ValueAxis axis = axis_for(chart, extent, plot.height());
  const QTransform to_plot =
      QTransform::fromTranslate(plot.left(), plot.bottom())
          .scale(plot.width() / std::max(period.end - period.start, 1e-6), -plot.height() / (axis.high - axis.low))
          .translate(-period.start, -axis.low);

  painter.setRenderHint(QPainter::Antialiasing);
  paint_repetitions(painter, plot, measured.repetitions, period, colours);
  for (int step = 0; step <= qRound((axis.high - axis.low) / axis.interval); ++step) {
    const double mark = rounded(axis.low + step * axis.interval, 1e6);
    const double y = std::round(to_plot.map(QPointF(0, mark)).y());
    painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), colours.line);
    paint_text(painter, {area.left() - 6, y - 8, 36, 16},
               QString::number(mark).replace('-', "−") + (chart.unit == "°" ? "°" : ""), typeface(10), colours.muted,
               Qt::AlignRight);
  }
  for (const auto& [time, label] : time_ticks(period, plot.width(), 56)) {
    const double x = std::round(x_of(time, period, plot));
    painter.fillRect(QRectF(x, plot.bottom(), 1, 4), colours.muted);
    paint_text(painter, {x - 30, plot.bottom() + 4, 60, 14}, label, typeface(10), colours.muted, Qt::AlignHCenter);
  }
  if (extent.empty()) paint_text(painter, plot, "Not seen", typeface(12), colours.muted, Qt::AlignHCenter);

  painter.save();
  painter.setClipRect(plot.adjusted(-1, -2, 1, 2), Qt::IntersectClip);
  for (size_t side = chart.curves.size(); side-- > 0;) {
    const Curve& curve = chart.curves[side];
    painter.setPen(QPen(ink_of(curve, colours), 1.8, Qt::SolidLine, Qt::RoundCap));
    for (const QPolygonF& stretch :
         stretches_of(points_shown(curve.points, period), (period.end - period.start) / plot.width())) {
      // The curve is drawn line by line, since stroking one long path that crosses itself is slow.
      const QPolygonF line = to_plot.map(stretch);
      painter.drawPoint(line[0]);
      for (qsizetype i = 1; i < line.size(); ++i) painter.drawLine(line[i - 1], line[i]);
    }
  }
  painter.restore();
  paint_jumps(painter, plot, measured.jumps, period, colours);
}

void paint_readings(QPainter& painter, const QRectF& area, const Chart& chart, int64_t frame,
                    const ChartColours& colours) {
  for (size_t left = chart.curves.size(); const Curve& curve : chart.curves) {
    const double value = curve.at(frame);
    QString text = chart.text(value) + (std::isnan(value) ? "" : chart.unit);
    if (curve.side != Side::middle) text.prepend(curve.side == Side::left ? "L " : "R ");
    paint_text(painter, area.adjusted(0, 0, -68.0 * static_cast<double>(--left), 0), text, typeface(12, true),
               ink_of(curve, colours), Qt::AlignRight);
  }
}

}  // namespace posescope
