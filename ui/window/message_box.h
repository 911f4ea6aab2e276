#pragma once

#include <QInputDialog>
#include <QLabel>
#include <QMessageBox>

namespace posescope {

/// Makes a box that shows its text as it is, even if that looks like markup, and deletes itself when it closes.
inline QMessageBox* message_box(QWidget* window, const QString& title, const QString& text,
                                QMessageBox::StandardButtons buttons) {
  auto* box = new QMessageBox(QMessageBox::NoIcon, title, text, buttons, window);
  box->setTextFormat(Qt::PlainText);
  box->setAttribute(Qt::WA_DeleteOnClose);
  return box;
}

/// Shows the dialog. Its label shows a name as it is, even one that looks like markup.
inline bool ask(QInputDialog& dialog, const QString& heading, const QString& question) {
  dialog.setWindowTitle(heading);
  dialog.setLabelText(question);
  for (QLabel* label : dialog.findChildren<QLabel*>()) label->setTextFormat(Qt::PlainText);
  return dialog.exec() == QDialog::Accepted;
}

}  // namespace posescope
