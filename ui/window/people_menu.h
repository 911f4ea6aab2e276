#pragma once

#include <QMenu>

#include "state/document.h"

namespace posescope {

/// Names, merges, exchanges and deletes ids.
class PeopleMenu : public QMenu {
 public:
  PeopleMenu(Document& document, ViewState& state, QWidget* parent);

 private:
  /// Whoever is selected, or is the only one; 0 if that leaves it open.
  int subject() const;
  QString title(int id) const;

  /// Asks which other person, those nearest in time first. 0 if the user cancels.
  int ask_for_other(const QString& heading, const QString& question);

  void name();
  void merge();
  void exchange();
  void present();

  Document& document_;
  ViewState& state_;
  QAction *name_, *merge_, *exchange_, *remove_, *undo_, *redo_;
};

}  // namespace posescope
