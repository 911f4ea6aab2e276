#pragma once

#include <QInputDialog>
#include <QLabel>
#include <QMessageBox>
#include <QRegularExpression>

#include "base/text.h"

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

/// Asks until the answer is a number in the range, with a decimal point or comma. A spin box would drop the keys that
/// don't fit, and so turn 178 into 1.
inline std::optional<double> ask_for_number(QWidget* window, const QString& heading, const QString& question,
                                            double usual, double least, double most) {
  QInputDialog dialog(window);
  dialog.setTextValue(QString::number(usual, 'g', 5));
  for (QString fault; ask(dialog, heading, question + fault);) {
    QString typed = dialog.textValue().trimmed();
    const bool may_be_thousands = typed.contains(QRegularExpression("^[1-9]\\d*,\\d{3}$"));
    const std::optional<double> number = parse_number(typed.replace(',', '.').toStdString());
    if (number >= least && number <= most && !may_be_thousands) return number;
    fault = QString("\n\n“%1” is not a plain number from %2 to %3, such as %4.")
                .arg(dialog.textValue())
                .arg(least)
                .arg(most)
                .arg(usual);
  }
  return std::nullopt;
}

}  // namespace posescope
