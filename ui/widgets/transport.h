#pragma once

#include <QAction>
#include <QLabel>
#include <QSlider>

#include "engine/session.h"

namespace posescope {

/// Play, pause, step and seek.
class Transport : public QWidget {
 public:
  explicit Transport(Player& player);

  QAction *play, *previous, *next, *restart;

  void present(const SessionView& view);

 private:
  QSlider* position_;
  QLabel* time_;
  std::pair<bool, QColor> look_;  // of the icons
};

}  // namespace posescope
