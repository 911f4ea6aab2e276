#pragma once

#include <QLabel>

#include "live/session.h"
#include "state/jobs.h"
#include "widgets/compare/difference_table.h"
#include "widgets/compare/difference_view.h"

namespace posescope {

/// Compares any two lanes on the paused frame, or on one of the worst, and shows where they differ: in the picture, at
/// which joint, and in which layer.
class ComparePage : public QWidget {
 public:
  ComparePage(Session& session, ViewState& state);

  QToolButton* const back = new QToolButton;

  void present(const SessionView& view);

  /// Shows this frame as the lanes saw it, and takes a video there.
  void open(const WorstFrame& frame);
  /// Opens the worst frame, or the one after that which is open.
  void open_next_worst(const SessionView& view);

  /// Returns A's result and B's, or nulls.
  std::vector<const Result*> results() const { return {compared_[0].get(), compared_[1].get()}; }

  /// Stops the work on the layers, and lets go of the frame.
  void leave();

 private:
  void clear();
  void list_lanes(const SessionView& view);
  void list_frames(const SessionView& view);
  std::optional<int> list_people(const Result& a, const Result& b);
  std::array<size_t, 2> lanes() const;
  void compare(const LaneView& a, const LaneView& b, const PoseOptions& options);
  void compare_layers(const LaneView& a, const LaneView& b, const Detection& person, const PoseOptions& options);
  void take_layers(const Validation& report);
  /// The details are for the tooltip, since the line must fit a narrow window.
  void say(const QString& badge, const QColor& colour, const QString& line, const QString& details = {});

  Session& session_;
  ViewState& state_;
  DifferenceView* picture_;
  DifferenceTable* table_ = new DifferenceTable;
  std::array<Picker*, 2> sides_{new Picker("Lane A", true), new Picker("Lane B", true)};
  Picker *frame_ = new Picker("Frame to compare", false), *person_ = new Picker("Person to compare", false);
  QLabel *badge_ = new QLabel, *verdict_;
  std::vector<int64_t> lane_ids_;
  std::vector<WorstFrame> worst_;
  std::optional<WorstFrame> held_;
  std::array<std::shared_ptr<const Result>, 2> compared_;
  std::optional<int> selected_;
  Jobs jobs_;
};

}  // namespace posescope
