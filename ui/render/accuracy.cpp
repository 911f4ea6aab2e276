#include "render/accuracy.h"

#include "render/painter.h"

namespace posescope {
namespace {

constexpr double point_radius = 10;

/// Returns the ticks at 1, 2 and 5 of each decade that take in all the times.
std::vector<double> millisecond_ticks(const std::vector<ChartPoint>& lanes) {
  const auto [fastest, slowest] = std::ranges::minmax(lanes, {}, &ChartPoint::ms);
  std::vector<double> ticks;
  for (int tick = 0; ticks.size() < 2 || ticks.back() < 1.15 * slowest.ms; ++tick) {
    const int decade = tick / 3 - 2;
    const double ms = std::array{1, 2, 5}.at(tick % 3) * std::pow(10, decade);
    if (ms < fastest.ms / 1.15) ticks.clear();
    ticks.push_back(ms);
  }
  return ticks;
}

/// A lane is unbeaten if no other real lane is both faster and more accurate.
bool unbeaten(const ChartPoint& lane, const std::vector<ChartPoint>& lanes) {
  return !lane.simulated && std::ranges::none_of(lanes, [&](const ChartPoint& other) {
    return !other.simulated && other.ms < lane.ms && other.ap >= lane.ap;
  });
}

void paint_point(QPainter& painter, QPointF at, size_t index, const std::vector<ChartPoint>& lanes) {
  const bool hollow = lanes[index].simulated;
  const QColor colour = unbeaten(lanes[index], lanes) ? page_colours.accent : page_colours.muted;
  painter.setPen(QPen(hollow ? colour : page_colours.paper, 1.2));
  painter.setBrush(hollow ? page_colours.paper : colour);
  painter.drawEllipse(at, point_radius, point_radius);
  paint_text(painter, {at - QPointF(15, 10), QSizeF(30, 20)}, QString::number(index + 1), typeface(11, true),
             hollow ? colour : page_colours.paper, Qt::AlignHCenter);
}

void paint_plot(QPainter& painter, const QRectF& plot, const std::vector<ChartPoint>& lanes) {
  const std::vector<double> ticks = millisecond_ticks(lanes);
  const int tenths = std::min(static_cast<int>(10 * std::ranges::max(lanes, {}, &ChartPoint::ap).ap + 1.3), 10);
  const auto place = [&](double ms, double ap) {
    return QPointF(
        plot.left() + plot.width() * std::log(std::max(ms / ticks[0], 1.0)) / std::log(ticks.back() / ticks[0]),
        plot.bottom() - plot.height() * ap * 10 / tenths);
  };
  const auto paint_tick = [&](const QLineF& line, const QRectF& label, double value, Qt::Alignment alignment) {
    painter.setPen(QPen(page_colours.line, 1));
    painter.drawLine(line);
    paint_text(painter, label, QString::number(value), typeface(12), page_colours.muted, alignment);
  };
  for (const double ms : ticks) {
    const QPointF foot = place(ms, 0);
    paint_tick({foot, {foot.x(), plot.top()}}, {foot + QPointF(-30, 6), QSizeF(60, 16)}, ms, Qt::AlignHCenter);
  }
  for (int tenth = 0; tenth <= tenths; ++tenth) {
    const QPointF left = place(ticks[0], tenth / 10.0);
    paint_tick({left, {plot.right(), left.y()}}, {left - QPointF(48, 8), QSizeF(40, 16)}, tenth / 10.0, Qt::AlignRight);
  }
  paint_text(painter, {plot.topLeft() - QPointF(34, 32), QSizeF(200, 18)}, "Keypoint AP", typeface(13, true),
             page_colours.text);
  paint_text(painter, {plot.bottomLeft() + QPointF(0, 26), QSizeF(plot.width(), 18)},
             "Median milliseconds a picture, on a logarithmic scale", typeface(13, true), page_colours.text,
             Qt::AlignHCenter);

  // A number that would hide another hangs below its place.
  std::vector<QPointF> taken;
  for (size_t i = 0; i < lanes.size(); ++i) {
    const QPointF exact = place(lanes[i].ms, lanes[i].ap);
    QPointF at = exact;
    while (std::ranges::any_of(taken, [&](QPointF other) { return QLineF(at, other).length() < 1.6 * point_radius; }))
      at.ry() += exact.y() < plot.center().y() ? 2.6 * point_radius : -2.6 * point_radius;
    painter.setPen(QPen(page_colours.muted, 1));
    painter.drawLine(exact, taken.emplace_back(at));
  }
  for (size_t i = 0; i < lanes.size(); ++i) paint_point(painter, taken[i], i, lanes);
}

void paint_key(QPainter& painter, const QRectF& area, const std::vector<ChartPoint>& lanes) {
  const double row = std::min(62.0, area.height() / static_cast<double>(lanes.size()));
  for (size_t i = 0; i < lanes.size(); ++i) {
    const ChartPoint& lane = lanes[i];
    painter.save();
    painter.translate(area.left(), area.top() + row * static_cast<double>(i));
    const double scale = std::min(1.0, row / 52), width = area.width() / scale - 30;
    painter.scale(scale, scale);
    paint_point(painter, {point_radius, 9}, i, lanes);
    paint_text(painter, {30, 0, width, 18}, lane.model, typeface(13, true), page_colours.text);
    paint_text(painter, {30, 18, width, 15}, lane.where, typeface(11), page_colours.muted);
    paint_text(painter, {30, 33, width, 15}, QString("AP %1 · %2 ms").arg(lane.ap, 0, 'f', 3).arg(lane.ms, 0, 'f', 1),
               typeface(11), page_colours.text);
    painter.restore();
  }
}

}  // namespace

PaintPage accuracy_chart(const std::vector<ChartPoint>& lanes, const QString& basis, const QString& origin) {
  return [=](QPainter& painter) {
    painter.setRenderHint(QPainter::Antialiasing);
    paint_heading(painter, "Accuracy against time", basis);
    const QRectF plot = page_inside.adjusted(34, 100, -350, -76);
    paint_plot(painter, plot, lanes);
    paint_key(painter, {QPointF(plot.right() + 32, plot.top()), QPointF(page_inside.right(), plot.bottom())}, lanes);
    paint_footing(painter, "Blue: no other lane is faster and as accurate. Hollow: the time is a simulation's.",
                  origin);
  };
}

}  // namespace posescope
