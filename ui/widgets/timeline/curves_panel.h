#pragma once

#include <QWidget>

#include "render/curves.h"
#include "widgets/timeline/curve_controls.h"
#include "widgets/timeline/timeline.h"

namespace posescope {

/// Shows one person's angles, or the path of a joint: one chart, and a table of all, whose rows choose the chart.
class CurvesPanel : public QWidget {
 public:
  CurvesPanel(Player& player, Document& document, ViewState& state);

  QAction *next_chart, *zoom;

  void present(const PlayerStatus& player);

  /// Returns what the table holds, which covers the frames between the in and out points.
  const Measurements& measurements();

  QRectF plot() const { return plot_of(chart_area()); }
  Period period() const;

 private:
  size_t chart() { return measurements().place_of(state_.overlay().chart); }
  bool has_two_heading_rows() const;
  bool wide() const { return width() > 2 * height(); }
  QRectF chart_area() const;
  QRectF table_area() const;
  double time_at(double x) const;
  void show_period(Period period);
  void outdate();
  QString heading_note();
  void place_controls();
  void paint_backdrop();

  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

  Player& player_;
  Document& document_;
  ViewState& state_;
  PlayMode mode_;
  int64_t source_number_ = 0, shown_frame_ = -1;
  SourceKind kind_ = SourceKind::video;
  std::optional<Period> zoomed_;
  std::optional<Measurements> measurements_;
  CurveControls* controls_;
  QPixmap backdrop_;  // This holds all that doesn't move with the playhead, and is null once outdated.
  std::optional<Scrub> scrub_;
};

}  // namespace posescope
