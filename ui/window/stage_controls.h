#pragma once

#include <QFrame>
#include <QLabel>
#include <QTimer>

#include "awake/awake.h"
#include "state/view_state.h"

namespace posescope {

/// Holds what floats over a presentation: a bar of buttons while the mouse moves, and a light while it records. It
/// also keeps the screen awake.
class StageControls : public QObject {
 public:
  StageControls(const ViewState& state, QAction* record, QWidget* window);

 private:
  bool eventFilter(QObject* watched, QEvent* event) override;
  void present();

  const ViewState& state_;
  const QAction* record_;
  QWidget* window_;
  QFrame* bar_;
  QLabel* light_;
  QTimer lingering_;  // The bar and the pointer show while this runs.
  Wakefulness screen_;
};

}  // namespace posescope
