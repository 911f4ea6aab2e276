#pragma once

#include <QScrollBar>

#include "live/session_view.h"
#include "state/view_state.h"

namespace posescope {

/// Shows a tile for each joint of the person in focus, with every lane's heatmap side by side. A click isolates a
/// joint.
class HeatmapGrid : public QWidget {
 public:
  explicit HeatmapGrid(ViewState& state);

  void present(const std::vector<LaneView>& lanes);
  /// Returns where a joint's tile is. That of a one-stage model's scores has no name.
  QRectF tile(const std::string& joint) const;

 private:
  /// A part of the frame, and the picture of it that lies under the heat.
  struct Backdrop {
    Crop crop;
    QImage picture;
  };
  struct Column {
    std::shared_ptr<const Result> result;
    const Detection* person = nullptr;
    Backdrop of_person{}, of_scores{};
  };

  void prepare();
  void list_tiles();
  void lay_out();
  QRectF room() const { return QRectF(rect()).adjusted(10, 34, -10, -8); }
  const std::string* tile_at(QPointF point) const;
  /// Returns the cell's peak, or nothing if the lane lacks that joint or person.
  std::optional<float> paint_cell(QPainter& painter, const QRectF& cell, const Column& column,
                                  const std::string& joint) const;

  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent*) override { lay_out(); }
  void showEvent(QShowEvent*) override { prepare(); }
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;

  ViewState& state_;
  QScrollBar* scroll_ = new QScrollBar(Qt::Vertical, this);
  std::vector<Column> lanes_;
  std::optional<int> id_, selected_;
  Privacy privacy_ = Privacy::off;
  std::vector<std::string> tiles_;
  int tiles_a_row_ = 1;
  double cell_side_ = 0;
};

}  // namespace posescope
