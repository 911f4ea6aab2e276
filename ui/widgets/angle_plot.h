#pragma once

#include <QWidget>
#include <map>

#include "widgets/view_state.h"

namespace posescope {

/// The angles of the person in focus over time: a chart for each kind of joint, with the playhead.
class AnglePlot : public QWidget {
 public:
  using Angles = std::vector<std::optional<float>>;  // as in `body_angles`
  using History = std::map<double, Angles>;

  explicit AnglePlot(ViewState& state);

  /// Remembers everyone's angles in this result, and moves the playhead to it.
  void add(const std::shared_ptr<const Result>& result);
  void clear();

  /// The unbroken stretches of one angle between two times, as (time, degrees).
  static std::vector<QPolygonF> stretches(const History& history, size_t angle, double from, double to);

 private:
  void paintEvent(QPaintEvent* event) override;

  ViewState& state_;
  std::shared_ptr<const Result> result_;
  std::map<int, History> people_;
};

}  // namespace posescope
