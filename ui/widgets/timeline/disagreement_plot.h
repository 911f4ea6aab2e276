#pragma once

#include <QPainter>

#include "live/session_view.h"

namespace posescope {

/// Draws each lane's distance from the first over time. It marks the frames where their people differ, and the worst.
class DisagreementPlot {
 public:
  using PlaceOf = std::function<double(int64_t frame, double time)>;

  void take(const SessionView& view);
  void paint(QPainter& painter, const QRectF& area, const PlaceOf& x_of);

  /// Returns the worst frame whose marker was painted at this point, or null.
  const WorstFrame* marker_at(QPointF point) const;
  QPointF marker_of(size_t rank) const { return markers_.at(rank); }

 private:
  std::vector<std::vector<Disagreement::Point>> curves_;
  std::vector<WorstFrame> worst_;
  std::vector<QPointF> markers_;
};

}  // namespace posescope
