#pragma once

#include <QWidget>

#include "live/session_view.h"

namespace posescope {

/// Shows a line for each lane, with the time of its whole frame over the last seconds.
class LatencyChart : public QWidget {
 public:
  LatencyChart();
  void present(const std::vector<LaneView>& lanes);

 private:
  void paintEvent(QPaintEvent* event) override;

  std::vector<LatencyLog> logs_;
};

/// Shows a row for each lane, with its percentiles, rate, drops, speed-up, and a frame's time by stage.
class LatencyTable : public QWidget {
 public:
  /// While `more` is checked, it also shows p99, the dropped frames and the time to paint.
  explicit LatencyTable(QAction* more);
  void present(const std::vector<LaneView>& lanes, const std::vector<double>& paint_delays_ms);

 private:
  struct Row {
    QString title;
    QStringList stats;
    Timing stages;
  };

  void paintEvent(QPaintEvent* event) override;

  const QAction* more_;
  std::vector<Row> rows_;
  QString footnote_;
};

}  // namespace posescope
