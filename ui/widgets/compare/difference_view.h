#pragma once

#include "widgets/common/frame_view.h"

namespace posescope {

/// Shows two lanes' skeletons on one frame, over the signed difference of their heatmaps.
class DifferenceView : public FrameView {
 public:
  explicit DifferenceView(ViewState& state);

  /// Takes the results of two lanes on the same frame. With no results, it shows only the notice.
  void compare(const std::shared_ptr<const Result>& first, std::shared_ptr<const Result> second, const Notice& notice);
  /// The others are dimmed.
  void point_out(std::optional<int> id);

  bool shows_heatmaps() const { return !maps_.empty(); }

  /// Returns what lies under a point of the widget, or "".
  QString reading_at(QPointF point) const;

 private:
  /// For one person, a map holds at each cell the joint on which the lanes differ most, and B − A there.
  struct Map {
    const Detection *a, *b;
    cv::Mat1f difference;
    cv::Mat1i joint;
  };

  void measure();
  void paint_overlay(QPainter& painter, const Result& result, const QTransform& view) override;
  void paint_scale(QPainter& painter) const;
  void mouseMoveEvent(QMouseEvent* event) override;

  std::shared_ptr<const Result> first_, second_;
  std::optional<int> id_;
  std::vector<Map> maps_;
  float range_ = 0;
  std::optional<QPointF> cursor_;
};

}  // namespace posescope
