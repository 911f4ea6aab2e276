#include "window/keys_dialog.h"

#include <QDialog>
#include <QGridLayout>
#include <QLabel>

#include "widgets/common/theme.h"

namespace posescope {

void show_keys(const QMenuBar& menus, QWidget* window) {
  constexpr int most_rows = 25;
  auto* dialog = new QDialog(window);
  dialog->setObjectName("Keys");
  dialog->setWindowTitle("Keys");
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  auto* grid = new QGridLayout(dialog);
  grid->setContentsMargins(22, 16, 22, 18);
  grid->setHorizontalSpacing(14);
  grid->setVerticalSpacing(5);
  QList<QAction*> listed;
  int row = 0, column = 0;
  for (const QAction* title : menus.actions()) {
    QList<QAction*> keyed = title->menu()->actions();
    keyed.removeIf([&](QAction* action) { return action->shortcut().isEmpty() || listed.contains(action); });
    if (keyed.isEmpty()) continue;
    listed += keyed;
    if (row > 0 && row + keyed.size() > most_rows) {
      row = 0;
      column += 2;
    }
    grid->addWidget(new QLabel("<b>" + title->text().remove('&') + "</b>"), row++, column);
    for (const QAction* action : keyed) {
      auto* key = new QLabel(action->shortcut().toString(QKeySequence::NativeText));
      key->setStyleSheet("margin-right: 18px; color: " + theme().accent.name());
      grid->addWidget(new QLabel(action->objectName().remove("…")), row, column);
      grid->addWidget(key, row++, column + 1);
    }
    grid->setRowMinimumHeight(row++, 8);
  }
  dialog->open();
}

}  // namespace posescope
