#pragma once

#include <QWidget>

#include "base/assign_if_changed.h"
#include "state/document.h"
#include "widgets/timeline/disagreement_plot.h"

namespace posescope {

/// Seeks as the mouse moves, and holds the playing meanwhile.
class Scrub {
 public:
  explicit Scrub(Player& player) : player_(player), was_playing_(player.status().playing) { player.set_playing(false); }
  Scrub(const Scrub&) = delete;
  ~Scrub() { player_.set_playing(was_playing_); }

  void go_to(int64_t frame) {
    if (assign_if_changed(last_, frame)) player_.seek(frame);
  }

 private:
  Player& player_;
  bool was_playing_;
  std::optional<int64_t> last_;
};

/// Shows the clip's length, with the playhead, the in and out points, the analysis so far, and a bar for each person.
/// Among several lanes it shows their disagreement in place of the bars, and for a camera only that.
class Timeline : public QWidget {
  Q_OBJECT

 public:
  Timeline(Player& player, Document& document, ViewState& state);

  void present(const PlayerStatus& player);
  /// This repaints it all, so it is called less often.
  void present_disagreement(const SessionView& view, bool shown);
  const DisagreementPlot& plot() const { return plot_; }

  /// Returns the place of a frame on the ruler.
  QPointF place_of(int64_t frame) const;

 signals:
  void picked(const posescope::WorstFrame& frame);

 private:
  struct Bar {
    int id;
    int row;
    std::vector<Period> present;
  };

  void list_bars();
  void paint_backdrop();
  void paint_last_seconds(QPainter& painter);
  QRectF plot_area() const;
  QRectF track() const;
  double x_at(double time) const;
  QRectF area_of(const Bar& bar, Period period) const;
  const Bar* bar_at(QPointF place) const;
  int64_t frame_at(double x) const;

  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void changeEvent(QEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

  Player& player_;
  Document& document_;
  ViewState& state_;
  PlayMode mode_;
  bool timed_ = false, live_ = false, compares_ = false;
  double newest_time_ = 0;
  DisagreementPlot plot_;
  std::vector<Bar> bars_;
  int rows_ = 1;
  QPixmap backdrop_;  // This holds all that doesn't move with the playhead, and is null once outdated.
  double playhead_x_ = 0;
  std::optional<Scrub> scrub_;
  int64_t PlayMode::*held_ = nullptr;  // This is the in or out point that is being dragged.
};

}  // namespace posescope
