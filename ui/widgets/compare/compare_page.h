#pragma once

#include <QLabel>
#include <QToolButton>
#include <QTreeWidget>

#include "evaluation/validation.h"
#include "live/session.h"
#include "state/jobs.h"
#include "widgets/common/picker.h"
#include "widgets/compare/difference_view.h"
#include "widgets/compare/error_chart.h"

namespace posescope {

/// Compares the first lane with another on the paused frame, and shows where they differ: in the picture, at which
/// joint, and in which layer.
class ComparePage : public QWidget {
 public:
  ComparePage(const Session& session, ViewState& state);

  void present(const SessionView& view);

  /// Stops the work on the layers.
  void abandon();

 private:
  struct Table {
    QStringList headings;
    QList<QStringList> rows;
    QList<QList<double>> numbers;  // The columns after the first are sorted by these, and not by their rounded texts.
    QStringList tips;
    QList<int> near_limit;  // The largest value of these rows is near float16's limit.
    ErrorChart::Bars bars;
  };

  void list_lanes(const SessionView& view);
  void compare_joints(const Detection& a, const Detection& b);
  void compare_layers(const LaneView& a, const LaneView& b, const Detection& person, const PoseOptions& options);
  void take_same_crops(const Detection& person, const std::shared_ptr<const Result>& second);
  void take_layers(const Validation& report);
  static Table table_of(const NetworkValidation& network);
  void mark_sorted_column();
  void show_table();
  void select_row(int row);

  const Session& session_;
  ViewState& state_;
  DifferenceView* picture_;
  QLabel *first_, *verdict_;
  Picker *other_, *network_;
  QToolButton *by_layer_, *by_joint_;
  ErrorChart* chart_;
  QTreeWidget* table_;
  std::vector<Table> layers_;  // Each network has one.
  Table joints_;
  bool has_layers_ = true;
  QStringList lane_titles_, headings_;
  std::array<std::shared_ptr<const Result>, 2> compared_;
  std::optional<int> compared_person_;
  Jobs jobs_;
};

}  // namespace posescope
