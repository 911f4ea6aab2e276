#pragma once

#include <QToolButton>

#include "engine/session.h"
#include "models/advice.h"
#include "widgets/frame_view.h"
#include "widgets/network_picker.h"

namespace posescope {

/// One lane: its pickers and figures above its frame, and below it how it agrees with the first lane.
class LanePane : public QWidget {
  Q_OBJECT

 public:
  LanePane(Session& session, ViewState& state, size_t index);

  /// The frame, which changes with every result, and the text around it, which would only flicker at that rate.
  void present_frame(const SessionView& view);
  void present_figures(const SessionView& view);

  /// Opens another model in this lane.
  void change_model(const std::string& name) { session_.change_lane(index_, {name, spec_.backend, spec_.detector}); }

  /// From capture to paint, the median of the last results.
  double paint_delay_ms() const { return percentiles({delays_.begin(), delays_.end()}).p50; }

 private:
  void paintEvent(QPaintEvent* event) override;
  void present_advice(const SessionView& view);
  void take_advice();

  Session& session_;
  size_t index_;
  NetworkPicker* model_;
  Picker* backend_;
  std::optional<Advice> advice_;
  QToolButton *advise_, *cancel_, *close_;
  FrameView* frame_;
  LaneSpec spec_;
  const PoseModel* shown_model_ = nullptr;  // only compared
  std::deque<double> delays_;
  std::shared_ptr<const Result> bare_frame_;
  QString latency_, rate_, verdict_, brief_verdict_, note_;
  QColor verdict_colour_;
  bool caveat_ = false;
};

}  // namespace posescope
