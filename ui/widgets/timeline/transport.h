#pragma once

#include <QAction>
#include <QLabel>
#include <QToolButton>

#include "widgets/timeline/timeline.h"

namespace posescope {

/// Holds the controls for playing, skipping, speed and range, around the timeline.
class Transport : public QWidget {
 public:
  Transport(Player& player, Document& document, ViewState& state);

  QAction *play, *previous, *next, *restart, *to_end, *mark_in, *mark_out, *clear_range, *loop, *slower, *faster;
  QAction* worst_frame;
  Timeline* const timeline;

  void present(const SessionView& view);
  /// Tells whether it has anything to show but Play. A camera has only the lanes' disagreement.
  bool is_needed(const SessionView& view) const {
    return view.player.source.kind != SourceKind::live || compares(view);
  }
  bool compares(const SessionView& view) const {
    return view.lanes.size() > 1 && state_.workspace() == Workspace::lanes;
  }

 private:
  void change_mode(const std::function<void(PlayMode&)>& change);
  void connect_actions();

  Player& player_;
  Document& document_;
  const ViewState& state_;
  std::vector<QToolButton*> buttons_;
  QToolButton* speed_;
  QLabel* time_;
  std::pair<bool, QColor> style_;  // The icons were made for this state and colour.
};

}  // namespace posescope
