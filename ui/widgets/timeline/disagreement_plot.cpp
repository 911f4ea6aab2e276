#include "widgets/timeline/disagreement_plot.h"

#include "widgets/common/theme.h"

namespace posescope {
namespace {

constexpr double marker_radius = 4, strip_height = 3;

}  // namespace

void DisagreementPlot::take(const SessionView& view) {
  curves_.clear();
  for (const LaneView& lane : view.lanes) curves_.push_back(lane.disagreement.curve());
  worst_ = view.worst_frames();
  markers_.clear();
}

void DisagreementPlot::paint(QPainter& painter, const QRectF& area, const PlaceOf& x_of) {
  // A scale of under a pixel would make rounding look like a fault.
  double most = 1;
  bool people_differ = false;
  for (const auto& curve : curves_) {
    for (const Disagreement::Point& point : curve) {
      if (point.distance && std::isfinite(*point.distance)) most = std::max(most, *point.distance);
      people_differ |= point.people_differ;
    }
  }
  const double top = round_above(most);
  const QRectF plot = area.adjusted(0, marker_radius, 0, -strip_height - 2);
  const auto y_of = [&](double distance) { return plot.bottom() - plot.height() * std::fmin(distance / top, 1); };

  QRectF legend(area.left() + 2, area.top(), area.width() - 4, 14);
  paint_text(painter, legend, QString("Distance from the first lane, up to %1 px").arg(top), typeface(10),
             theme().muted);
  if (people_differ && area.width() > 340)
    paint_text(painter, legend, "people differ", typeface(10), theme().doubtful, Qt::AlignRight);

  painter.setRenderHint(QPainter::Antialiasing);
  for (size_t lane = 1; lane < curves_.size(); ++lane) {
    std::vector<QPolygonF> lines(1);
    for (const Disagreement::Point& point : curves_[lane]) {
      const double x = x_of(point.frame, point.time);
      if (point.people_differ)
        painter.fillRect(QRectF(x - 1.5, area.bottom() - strip_height, 3, strip_height), theme().doubtful);
      if (point.distance) lines.back() << QPointF(x, y_of(*point.distance));
      if (!point.distance && !lines.back().isEmpty()) lines.emplace_back();
    }
    // Hairlines take Qt's quick path; a wider pen costs milliseconds.
    painter.setPen(QPen(theme().lanes[lane], 0));
    for (const QPolygonF& line : lines) {
      for (const double shift : {-0.3, 0.3}) painter.drawPolyline(line.translated(0, shift));
    }
  }

  markers_.clear();
  painter.setPen(QPen(theme().panel, 1.5));
  for (const WorstFrame& worst : worst_) {
    markers_.emplace_back(x_of(worst.frame().index, worst.frame().time), y_of(worst.agreement.distance.value_or(0)));
    painter.setBrush(theme().lanes[worst.lane]);
    painter.drawEllipse(markers_.back(), marker_radius, marker_radius);
  }
}

const WorstFrame* DisagreementPlot::marker_at(QPointF point) const {
  const auto distance = [&](QPointF marker) { return QLineF(marker, point).length(); };
  const auto nearest = std::ranges::min_element(markers_, {}, distance);
  if (nearest == markers_.end() || distance(*nearest) > 2 * marker_radius) return nullptr;
  return &worst_[nearest - markers_.begin()];
}

}  // namespace posescope
