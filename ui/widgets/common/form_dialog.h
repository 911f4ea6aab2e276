#pragma once

#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>

namespace posescope {

/// A dialog of labelled rows, with OK and Cancel under them.
class FormDialog : public QDialog {
 public:
  FormDialog(const QString& title, QWidget* parent) : QDialog(parent) {
    setWindowTitle(title);
    form->setContentsMargins(18, 16, 18, 14);
  }

  QFormLayout* const form = new QFormLayout(this);

  /// Shows the rows that have been added, and returns whether the user accepts them.
  bool ask() {
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    form->addRow(buttons);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    return exec() == Accepted;
  }
};

}  // namespace posescope
