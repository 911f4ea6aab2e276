#pragma once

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

}  // namespace posescope
