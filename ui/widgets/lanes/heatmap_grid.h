#pragma once

#include <QWidget>

#include "state/view_state.h"

namespace posescope {

/// Shows one heatmap a joint, for the person in focus. A click isolates a joint.
class HeatmapGrid : public QWidget {
 public:
  explicit HeatmapGrid(ViewState& state);

  void present(std::shared_ptr<const Result> result);
  QRectF cell(int joint, int joints) const;

 private:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  const Detection* person() const { return person_in_focus(result_.get(), state_.overlay().selected); }
  int joint_at(QPointF point) const;

  ViewState& state_;
  std::shared_ptr<const Result> result_;
};

}  // namespace posescope
