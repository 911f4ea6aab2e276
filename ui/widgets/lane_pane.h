#pragma once

#include <QToolButton>

#include "engine/session.h"
#include "widgets/frame_view.h"
#include "widgets/picker.h"

namespace posescope {

/// One lane: its pickers and figures above its frame, and below it how it agrees with the first lane.
class LanePane : public QWidget {
  Q_OBJECT

 public:
  LanePane(Session& session, ViewState& state, size_t index);

  /// The frame, which changes with every result, and the text around it, which would only flicker at that rate.
  void present_frame(const SessionView& view);
  void present_figures(const SessionView& view);

  /// From capture to paint, the median of the last results.
  double paint_delay_ms() const { return percentiles({delays_.begin(), delays_.end()}).p50; }

 private:
  void paintEvent(QPaintEvent* event) override;
  void pick_model(int item);

  Session& session_;
  size_t index_;
  Picker *model_, *backend_;
  QToolButton *cancel_, *close_;
  FrameView* frame_;
  LaneSpec spec_;
  std::deque<double> delays_;
  std::shared_ptr<const Result> bare_frame_;
  QString latency_, rate_, verdict_, note_;
  QColor verdict_colour_;
  bool caveat_ = false;
};

}  // namespace posescope
