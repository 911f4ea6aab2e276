#pragma once

#include <QMenu>

#include "state/document.h"

namespace posescope {

/// Names, merges, exchanges and deletes ids, and corrects their joints.
class PeopleMenu : public QMenu {
  Q_OBJECT

 public:
  PeopleMenu(Document& document, ViewState& state, QWidget* parent);

 signals:
  void said(const QString& message);

 private:
  /// Returns whoever is selected or is the only person, and nothing if that leaves it open.
  std::optional<int> subject() const;
  QString title(int id) const;

  /// Asks for someone other than `subject`, with those nearest in time first. Returns nothing if the user cancels.
  std::optional<int> ask_for_other(int subject, const QString& heading, const QString& question);

  void name(int id);
  void merge(int id);
  void exchange(int id);
  void remove(int id);
  void hide_joint(int id);
  void exchange_sides(int id);
  /// Makes the correction from In to Out, or in this frame if neither is set.
  void correct_frames(Correction correction, const QString& what);
  void present();

  Document& document_;
  ViewState& state_;
  QAction *name_, *merge_, *exchange_, *remove_, *hide_, *sides_, *undo_, *redo_;
};

}  // namespace posescope
