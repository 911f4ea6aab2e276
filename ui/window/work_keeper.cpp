#include "window/work_keeper.h"

#include "window/message_box.h"

namespace posescope {

WorkKeeper::WorkKeeper(Document& document, Exporter& exporter, QWidget* window)
    : QObject(window), document_(document), exporter_(exporter), window_(window) {
  document.confirm_dropping = [this] { return ask_to_save(); };
}

bool WorkKeeper::may_close() { return !document_.has_unsaved_corrections() || ask_to_save(); }

/// Returns true if the corrections have been saved, or the user gives them up.
bool WorkKeeper::ask_to_save() {
  const QString question =
      "Your corrections to " + qt(document_.analysis()->subject.info.name) + " are not saved. Save them as results?";
  const int answer =
      message_box(window_, "Corrections", question, QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel)
          ->exec();
  return answer == QMessageBox::Discard || (answer == QMessageBox::Save && exporter_.ask_and_save());
}

}  // namespace posescope
