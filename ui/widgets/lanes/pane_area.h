#pragma once

#include "widgets/lanes/lane_pane.h"

namespace posescope {

/// Holds a pane for each lane, in as many columns as make the pictures largest.
class PaneArea : public QWidget {
 public:
  PaneArea(Document& document, ViewState& state);

  const std::vector<LanePane*>& panes() const { return panes_; }

  /// Adds or removes panes to match, and gives each its frame. Only those that the workspace wants are shown.
  void present(const SessionView& view);

  /// Returns the width that one row of panes takes, if the pictures are to fill this height.
  int width_for(int height) const;

  struct Arrangement {
    int columns, rows;
    QSizeF cell, picture;
    PaneStyle style;
    int width;  // The panes need so much for these pictures and their headings.
  };

  /// Returns the arrangement that gives the largest pictures in this room.
  Arrangement best_in(QSizeF room) const;

 private:
  Arrangement in_columns(int columns, QSizeF room) const;
  void arrange();
  void resizeEvent(QResizeEvent*) override { arrange(); }

  Document& document_;
  ViewState& state_;
  std::vector<LanePane*> panes_, shown_;
  QSizeF frame_{16, 9};
};

}  // namespace posescope
