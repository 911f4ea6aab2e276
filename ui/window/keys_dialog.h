#pragma once

#include <QMenuBar>

namespace posescope {

/// Lists every key, by its menu. It is made from the menus, so it can't go out of date.
void show_keys(const QMenuBar& menus, QWidget* window);

}  // namespace posescope
