#pragma once

#include <QToolButton>

#include "models/advice.h"
#include "state/document.h"
#include "widgets/lanes/network_picker.h"
#include "widgets/lanes/study_view.h"

namespace posescope {

/// Says how much room a pane gives to what is around its picture.
struct PaneStyle {
  enum class Heading { one_line, two_lines, compact, study, presentation, none } heading = Heading::one_line;
  double zoom = 1;  // The zoom applies while presenting.

  int header() const {
    if (heading == Heading::none) return 0;
    if (heading == Heading::presentation) return qRound(74 * zoom);
    if (heading == Heading::compact) return 28;
    return heading == Heading::two_lines ? 58 : 38;
  }
  int footer() const {
    if (heading == Heading::none) return 0;
    return heading == Heading::compact ? 20 : qRound(28 * zoom);
  }
};

/// Shows one lane. Its pickers and times are above its frame, and how it agrees with the first lane is below.
class LanePane : public QWidget {
  Q_OBJECT

 public:
  LanePane(Document& document, ViewState& state, size_t index, QWidget* parent);

  void set_style(const PaneStyle& style);

  /// Returns the least width that holds both pickers and the times.
  int one_line_width() const;

  /// The frame changes with every result. The text around it is presented less often, since it would only flicker at
  /// that rate.
  void present_frame(const SessionView& view);
  void present_stats(const SessionView& view);

  /// Opens another model in this lane.
  void change_model(const ModelSpec& model) {
    document_.session().lanes().change(index_, {model, spec_.backend, spec_.detector});
  }

  /// Returns what a presentation calls the lane.
  const QString& title() const { return title_; }

  /// Returns the time from capture to paint, as the median of the last results.
  double paint_delay_ms() const { return percentiles({delays_.begin(), delays_.end()}).p50; }

 private:
  void paintEvent(QPaintEvent* event) override;
  void paint_heading(QPainter& painter) const;
  void paint_presentation_heading(QPainter& painter) const;
  void paint_footer(QPainter& painter) const;
  void lay_out();
  void present_advice(const SessionView& view);
  void present_titles(const SessionView& view);
  void present_verdict(const SessionView& view);
  void take_advice();

  Document& document_;
  const ViewState& state_;
  size_t index_;
  PaneStyle style_;
  NetworkPicker* model_;
  Picker* backend_;
  std::optional<Advice> advice_;
  QToolButton *advise_, *cancel_, *forward_, *close_;
  StudyView* frame_;
  LaneSpec spec_;
  const PoseModel* shown_model_ = nullptr;  // This pointer is only compared, never used.
  std::deque<double> delays_;
  // A frame that came while the pane was paused, hidden or loading has waited for the user, and not for the lane.
  double last_held_frame_ = -INFINITY;
  std::shared_ptr<const Result> bare_frame_;
  QString title_, subtitle_;  // These stand for the pickers in a presentation.
  QRectF latency_place_, rate_place_;
  QString latency_, rate_, note_;
  QStringList verdicts_;  // The longest that fits is shown.
  QColor verdict_colour_;
  bool caveat_ = false, loading_ = false, closable_ = false;
};

}  // namespace posescope
