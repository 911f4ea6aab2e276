#include "widgets/compare/error_chart.h"

#include <QMouseEvent>
#include <numeric>

#include "widgets/common/theme.h"

namespace posescope {

ErrorChart::ErrorChart() {
  setAccessibleName("Chart of the errors");
  setToolTip("Click a bar to find its row");
  setMinimumHeight(120);
}

void ErrorChart::present(Bars bars) {
  bars_ = std::move(bars);
  select(-1);
}

void ErrorChart::select(int bar) {
  selected_ = bar;
  update();
}

void ErrorChart::mouseMoveEvent(QMouseEvent* event) {
  const auto count = static_cast<int>(bars_.values.size());
  if (count > 0)
    emit picked(std::clamp(qFloor((event->position().x() - plot().left()) / plot().width() * count), 0, count - 1));
}

void ErrorChart::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  paint_panel(painter, rect(), bars_.title, bars_.unit);
  if (bars_.values.empty()) return;
  double least = INFINITY, most = 0;
  for (const double value : bars_.values) {
    if (!(value > 0 && std::isfinite(value))) continue;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  if (most == 0) least = most = 1;
  // On a logarithmic scale, the heights are exponents, over an even number of decades.
  const double top = bars_.logarithmic ? std::ceil(std::log10(most)) : round_above(most),
               bottom = bars_.logarithmic
                            ? top - 2 * std::clamp(std::ceil((top - std::log10(least) + 0.1) / 2), 1.0, 5.0)
                            : 0;
  const QRectF area = plot();
  const auto y_of = [&](double height) {
    return area.bottom() - area.height() * std::clamp((height - bottom) / (top - bottom), 0.0, 1.0);
  };
  for (const double height : {bottom, (bottom + top) / 2, top}) {
    painter.fillRect(QRectF(area.left(), std::round(y_of(height)), area.width(), 1), theme().line);
    paint_text(painter, {4, y_of(height) - 8, area.left() - 10, 16},
               (bars_.logarithmic ? "1e" : "") + QString::number(height), typeface(10), theme().muted, Qt::AlignRight);
  }
  const double pitch = area.width() / static_cast<double>(bars_.values.size());
  std::vector<QRectF> bars;
  for (int i = 0; i < std::ssize(bars_.values); ++i) {
    const double value = bars_.values[i];
    const bool broken = !std::isfinite(value);
    const double height = bars_.logarithmic ? std::log10(value) : value;
    const double y = broken ? area.top() : y_of(height);
    QColor colour = theme().accent;
    if (i == bars_.marked) colour = bars_.mark_colour;
    if (broken) colour = theme().bad;
    if (i == selected_) colour = theme().text;
    painter.fillRect(bars.emplace_back(area.left() + i * pitch, y, std::max(0.75 * pitch, 1.0), area.bottom() - y),
                     colour);
  }
  paint_labels(painter, bars);
}

void ErrorChart::paint_labels(QPainter& painter, const std::vector<QRectF>& bars) const {
  const QFont font = typeface(10);
  const auto ink = [&](int bar) { return bar == selected_ ? theme().text : theme().muted; };
  std::vector<int> order(bars.size());
  std::iota(order.begin(), order.end(), 0);
  if (labels_fit()) {
    for (const int bar : order) {
      painter.save();
      painter.translate(bars[bar].center().x() + 2, bars[bar].bottom() + 5);
      painter.rotate(-45);
      paint_text(painter, {-66, -6, 66, 12}, bars_.labels[bar], font, ink(bar), Qt::AlignRight);
      painter.restore();
    }
    return;
  }
  std::ranges::stable_sort(order, {}, [&](int bar) { return bar == selected_ ? -1 : bars[bar].top(); });
  std::vector<QRectF> taken;
  for (const int bar : std::span(order).first(std::min<size_t>(order.size(), 6))) {
    QRectF place(0, bars[bar].top() - 14, std::min(QFontMetricsF(font).horizontalAdvance(bars_.labels[bar]) + 6, 170.0),
                 13);
    place.moveLeft(
        std::max(plot().left(), std::min(bars[bar].center().x() - place.width() / 2, width() - place.width() - 6)));
    const auto collides = [&](const QRectF& other) { return other.intersects(place); };
    if (bar != selected_ && bars[bar].height() < 1) break;
    if (std::ranges::any_of(taken, collides) || (bar != selected_ && std::ranges::any_of(bars, collides))) continue;
    painter.fillRect(taken.emplace_back(place), translucent(theme().panel, 200));
    paint_text(painter, place, bars_.labels[bar], font, ink(bar), Qt::AlignHCenter);
  }
}

}  // namespace posescope
