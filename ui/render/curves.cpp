#include "render/curves.h"

#include "render/painter.h"

namespace posescope {
namespace {

QColor ink_of(const Chart& chart, size_t side, const ChartColours& colours) {
  if (chart.count == 1) return colours.text;
  return side_colour(side == 0 ? Side::left : Side::right).darker(colours.paper.lightness() > 128 ? 135 : 100);
}

QString degrees_text(float degrees) { return std::isfinite(degrees) ? QString::number(degrees, 'f', 1) : "–"; }

struct Scale {
  double low, high, interval;
};

Scale scale_for(Extent extent, double height) {
  // The range is in degrees, and keeps jitter from filling the chart. The gap is in pixels.
  constexpr double least_range = 10, least_gap = 22;
  if (extent.empty()) extent = {0, 180};
  const double spare = std::max(0.0, least_range - (extent.most - extent.least)) / 2;
  const double low = extent.least - spare, high = extent.most + spare;
  Scale scale{};
  for (const double interval : {5, 10, 20, 30, 45, 60, 90}) {
    scale = {std::floor(low / interval) * interval, std::ceil(high / interval) * interval, interval};
    if (height * interval / (scale.high - scale.low) >= least_gap) break;
  }
  return scale;
}

void paint_repetitions(QPainter& painter, const QRectF& plot, const RangeOfMotion& range, Period period,
                       const ChartColours& colours) {
  for (int number = 0; const Repetition& repetition : range.repetitions) {
    ++number;
    const double left = x_of(repetition.start.time, period, plot), right = x_of(repetition.end.time, period, plot);
    const QRectF band = QRectF(left, plot.top() - 16, right - left, plot.height() + 16) & plot.adjusted(0, -16, 0, 0);
    if (band.isEmpty()) continue;
    painter.fillRect(band.adjusted(band.width() > 4 ? 1 : 0, 0, 0, 0),
                     translucent(colours.accent, repetition.finished ? 36 : 16));
    QString label = QString::number(number);
    if (!repetition.finished) label += band.width() > 84 ? " · unfinished" : "…";
    if (band.width() > 7.0 * static_cast<double>(QString::number(number).size()) + 4)
      paint_text(painter, {band.left(), band.top(), band.width(), 16}, label, typeface(10, true), colours.accent,
                 Qt::AlignHCenter);
  }
}

}  // namespace

const std::vector<Chart>& all_charts() {
  static const std::vector<Chart> charts{{"Knee", knees, 2},         {"Hip", hips, 2},
                                         {"Ankle", ankles, 2},       {"Trunk lean", trunk_lean, 1},
                                         {"Shoulder", shoulders, 2}, {"Elbow", elbows, 2}};
  return charts;
}

size_t chart_of(size_t angle) {
  return std::ranges::find(all_charts(), angle / 2 * 2, &Chart::first) - all_charts().begin();
}

QString describe_repetitions(const RangeOfMotion& range) {
  const size_t count = range.repetitions.size();
  if (count == 0) return "no repetitions";
  const auto unfinished = std::ranges::count(range.repetitions, false, &Repetition::finished);
  return QString("%1 repetition%2 of the %3%4")
      .arg(count)
      .arg(count == 1 ? "" : "s", qt(angle_name(range.counted)).replace('_', ' '),
           unfinished > 0 ? QString(", %1 unfinished").arg(unfinished) : "");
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

std::vector<QPolygonF> stretches_of(std::span<const AngleSample> samples, size_t angle, double grain) {
  std::vector<QPolygonF> lines;
  const AngleSample* last = nullptr;
  double grain_start = 0;
  int in_grain = 0;
  for (const AngleSample& sample : samples) {
    const QPointF point(sample.time, sample.degrees[angle]);
    if (std::isnan(point.y())) continue;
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

void paint_chart(QPainter& painter, const QRectF& area, const Chart& chart, std::span<const AngleSample> samples,
                 const RangeOfMotion& range, Period period, const ChartColours& colours) {
  const QRectF plot = plot_of(area);
  if (plot.isEmpty()) return;
  std::span<const AngleSample> shown = samples_between(samples, period.start, period.end + same_time);
  // One more sample is taken on each side, so that the lines reach the edges.
  const auto from = static_cast<size_t>(std::max<std::ptrdiff_t>(0, shown.data() - samples.data() - 1));
  shown = samples.subspan(from, std::min(shown.size() + 2, samples.size() - from));
  Extent extent;
  for (const AngleSample& sample : shown) {
    for (size_t side = 0; side < chart.count; ++side) extent.add(sample.degrees[chart.first + side]);
  }
  const Scale scale = scale_for(extent, plot.height());
  const QTransform to_plot =
      QTransform::fromTranslate(plot.left(), plot.bottom())
          .scale(plot.width() / std::max(period.end - period.start, 1e-6), -plot.height() / (scale.high - scale.low))
          .translate(-period.start, -scale.low);

  painter.setRenderHint(QPainter::Antialiasing);
  paint_repetitions(painter, plot, range, period, colours);
  for (int mark = qRound(scale.low); mark <= scale.high; mark += qRound(scale.interval)) {
    const double y = std::round(to_plot.map(QPointF(0, mark)).y());
    painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), colours.line);
    paint_text(painter, {area.left(), y - 8, 30, 16}, QString("%1°").arg(mark), typeface(10), colours.muted,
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
  for (size_t side = chart.count; side-- > 0;) {
    painter.setPen(QPen(ink_of(chart, side, colours), 1.8, Qt::SolidLine, Qt::RoundCap));
    for (const QPolygonF& stretch :
         stretches_of(shown, chart.first + side, (period.end - period.start) / plot.width())) {
      // The curve is drawn line by line, since stroking one long path that crosses itself is slow.
      const QPolygonF line = to_plot.map(stretch);
      painter.drawPoint(line[0]);
      for (qsizetype i = 1; i < line.size(); ++i) painter.drawLine(line[i - 1], line[i]);
    }
  }
  painter.restore();
}

QRectF table_row(const QRectF& area, size_t chart) {
  constexpr double heading = 32;
  const double height = (area.height() - heading) / static_cast<double>(all_charts().size());
  return {area.left(), area.top() + heading + height * static_cast<double>(chart), area.width(), height};
}

void paint_table(QPainter& painter, const QRectF& area, const RangeOfMotion& range, const Angles* now,
                 const ChartColours& colours) {
  constexpr double titles = 78, between = 10;
  const QStringList headings = QStringList{"now", "least", "most", "range"}.mid(now != nullptr ? 0 : 1);
  const double half = (area.width() - titles - between - 6) / 2, pitch = half / static_cast<double>(headings.size());
  const auto paint_cells = [&](size_t side, const QRectF& row, const QStringList& cells, int size, const QColor& first,
                               const QColor& rest) {
    double x = area.left() + titles + static_cast<double>(side) * (half + between);
    for (qsizetype i = 0; i < cells.size(); ++i, x += pitch)
      paint_text(painter, {x, row.top(), pitch, row.height()}, cells[i], typeface(size), i == 0 ? first : rest,
                 Qt::AlignRight);
  };
  paint_text(painter, {area.left() + 6, area.top() + 16, titles, 14}, "degrees", typeface(10), colours.muted);
  for (const size_t side : {0, 1}) {
    const QRectF over(area.left() + titles + static_cast<double>(side) * (half + between) + 8, area.top(), half - 8,
                      15);
    const QColor ink = ink_of(all_charts()[0], side, colours);
    paint_text(painter, over, side == 0 ? "Left" : "Right", typeface(11, true), ink, Qt::AlignHCenter);
    painter.fillRect(QRectF(over.left(), over.bottom(), over.width(), 1), translucent(ink, 120));
    paint_cells(side, over.translated(0, 16), headings, 10, colours.muted, colours.muted);
  }
  for (size_t place = 0; const Chart& chart : all_charts()) {
    const QRectF row = table_row(area, place++);
    paint_text(painter, {row.left() + 6, row.top(), titles, row.height()}, chart.title, typeface(12), colours.text);
    for (size_t side = 0; side < chart.count; ++side) {
      const Extent extent = range.extents[chart.first + side];
      QStringList cells{degrees_text(extent.least), degrees_text(extent.most),
                        degrees_text(extent.most - extent.least)};
      if (now != nullptr) cells.prepend(degrees_text((*now)[chart.first + side]));
      paint_cells(side, row, cells, 12, now != nullptr ? ink_of(chart, side, colours) : colours.text, colours.text);
    }
  }
}

void paint_readings(QPainter& painter, const QRectF& area, const Chart& chart, const Angles& now,
                    const ChartColours& colours) {
  for (size_t side = 0; side < chart.count; ++side) {
    const float degrees = now[chart.first + side];
    QString text = degrees_text(degrees) + (std::isnan(degrees) ? "" : "°");
    if (chart.count > 1) text.prepend(side == 0 ? "L " : "R ");
    paint_text(painter, area.adjusted(0, 0, -68.0 * static_cast<double>(chart.count - 1 - side), 0), text,
               typeface(12, true), ink_of(chart, side, colours), Qt::AlignRight);
  }
}

Angles angles_at(std::span<const AngleSample> samples, int64_t frame) {
  const auto found = std::ranges::lower_bound(samples, frame, {}, &AngleSample::frame);
  if (found != samples.end() && found->frame == frame) return found->degrees;
  Angles unseen{};
  unseen.fill(NAN);
  return unseen;
}

}  // namespace posescope
