#include "render/painter.h"
#include "widgets/common/theme.h"
#include "widgets/lanes/latency_panels.h"

namespace posescope {

LatencyChart::LatencyChart() {
  setAccessibleName("Latency chart");
  setToolTip(
      "Each lane's whole frame, with its search and all its people. Waiting for a shared processor is not counted");
  setMinimumWidth(200);
}

void LatencyChart::present(const std::vector<LaneView>& lanes) {
  logs_.clear();
  for (const LaneView& lane : lanes) logs_.push_back(lane.latency);
  update();
}

void LatencyChart::paintEvent(QPaintEvent*) {
  double newest = -INFINITY, oldest = INFINITY, slowest = 1, fastest = INFINITY;
  for (const LatencyLog& log : logs_) {
    const Percentiles p = percentiles(log.frames());
    if (p.p50 <= 0) continue;
    newest = std::max(newest, log.samples().back().time);
    oldest = std::min(oldest, log.samples().front().time);
    slowest = std::max(slowest, 1.15 * p.p95);
    fastest = std::min(fastest, p.p50);
  }
  // Beside a far slower lane, a fast one would lie flat on the axis.
  const bool logarithmic = slowest > 12 * fastest;
  QPainter painter(this);
  const QRectF plot =
      paint_panel(painter, rect(), "Whole frame", logarithmic ? "ms, log scale" : "ms").adjusted(28, 6, 0, -16);
  const double top = logarithmic ? std::pow(10, std::ceil(std::log10(slowest))) : round_above(slowest),
               floor = logarithmic ? std::pow(10, std::floor(std::log10(fastest))) : 0;
  const auto y_of = [&](double ms) {
    return plot.bottom() -
           plot.height() * std::clamp(logarithmic ? std::log(ms / floor) / std::log(top / floor) : ms / top, 0.0, 1.0);
  };
  for (int line = 0; line <= (logarithmic ? std::lround(std::log10(top / floor)) : 2); ++line) {
    const double ms = logarithmic ? floor * std::pow(10, line) : line * top / 2;
    painter.fillRect(QRectF(plot.left(), std::round(y_of(ms)), plot.width(), 1), theme().line);
    if (newest >= oldest)
      paint_text(painter, {plot.left() - 38, y_of(ms) - 8, 32, 16}, QString::number(ms), typeface(10), theme().muted,
                 Qt::AlignRight);
  }
  if (newest < oldest) return;

  const double span = std::clamp(newest - oldest, 0.1, LatencyLog::kept_seconds);
  const QRectF axis(plot.left(), plot.bottom() + 3, plot.width(), 14);
  paint_text(painter, axis, QString("−%1 s").arg(span, 0, 'f', 1), typeface(10), theme().muted);
  paint_text(painter, axis, "now", typeface(10), theme().muted, Qt::AlignRight);
  for (size_t lane = 0; lane < logs_.size(); ++lane) {
    QPolygonF line;
    for (const LatencyLog::Sample& sample : logs_[lane].samples()) {
      if (sample.ms.total > 0 && newest - sample.time <= span)
        line << QPointF(plot.right() - plot.width() * (newest - sample.time) / span, y_of(sample.ms.total));
    }
    if (line.isEmpty()) continue;
    // Hairlines take Qt's quick path; a wider pen costs milliseconds.
    painter.setPen(QPen(theme().lanes[lane], 0));
    for (const double shift : {-0.4, 0.4}) painter.drawPolyline(line.translated(0, shift));
    painter.setBrush(theme().lanes[lane]);
    painter.drawEllipse(line.back(), 2.5, 2.5);
  }
}

}  // namespace posescope
