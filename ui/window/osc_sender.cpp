#include "window/osc_sender.h"

#include <QComboBox>
#include <QLineEdit>
#include <QSettings>

#include "base/assign_if_changed.h"
#include "state/view_state.h"
#include "widgets/common/form_dialog.h"

namespace posescope {
namespace {

/// Returns the address that the user makes of this one, or "" if they cancel.
QString ask_for_address(QWidget* window, const QString& last) {
  const QString suffix = qt(std::string(osc_joints_suffix));
  FormDialog dialog("Send OSC", window);
  auto* place = new QLineEdit(last.endsWith(suffix) ? last.chopped(suffix.size()) : last);
  auto* layout = new QComboBox;
  layout->addItem("An address for each joint, from 0 to 1", suffix);
  layout->addItem("A message for each person, in pixels", "");
  layout->setCurrentIndex(last.endsWith(suffix) ? 0 : 1);
  dialog.form->addRow("Host and port", place);
  dialog.form->addRow("Layout", layout);
  if (!dialog.ask()) return {};
  const QString typed = place->text().trimmed();
  return typed.endsWith(suffix) ? typed : typed + layout->currentData().toString();
}

}  // namespace

OscSender::OscSender(QWidget* window)
    : QObject(window),
      send(make_action(this, "Send OSC…", QKeySequence("Ctrl+Shift+U"), "Send every lane's results to another program",
                       true)) {
  connect(send, &QAction::triggered, this, [this, window](bool on) {
    stop(on ? "" : "Stopped sending OSC");
    if (!on) return;
    const QString address = ask_for_address(window, QSettings().value("osc", "127.0.0.1:9000/joints").toString());
    if (address.isEmpty()) return;
    try {
      start(address.toStdString());
      QSettings().setValue("osc", address);
    } catch (const std::exception& error) {
      emit said("Can't send OSC: " + qt(error.what()));
    }
  });
}

void OscSender::start(const std::string& address) {
  const std::string url = address.starts_with("osc://") ? address : "osc://" + address;
  writer_ = std::make_shared<OscWriter>(url, Header());
  fault_.clear();
  send->setChecked(true);
  emit said("Sending to " + qt(url));
  sent_ = {};
  send_fresh();
}

void OscSender::stop(const QString& message) {
  writer_.reset();
  send->setChecked(false);
  emit said(message);
}

void OscSender::tell_of_changes() {
  const std::string before = std::exchange(fault_, writer_->fault());
  if (fault_ == before) return;
  emit said(fault_.empty() ? "Sending OSC again" : "Can't send OSC, and will keep trying: " + qt(fault_));
}

void OscSender::present(const SessionView& view, bool mirror) {
  if (assign_if_changed(mirror_, mirror)) sent_ = {};
  for (size_t lane = 0; lane < most_lanes; ++lane)
    newest_[lane] = lane < view.lanes.size() ? view.lanes[lane].result : nullptr;
  send_fresh();
}

void OscSender::send_fresh() {
  if (!writer_ || busy_ || newest_ == sent_) return;
  busy_ = true;
  const auto finish = [this, writer = writer_](const std::string& fault) {
    QMetaObject::invokeMethod(this, [this, writer, fault] {
      busy_ = false;
      if (!fault.empty() && writer == writer_) stop("Stopped sending OSC: " + qt(fault));
      if (writer == writer_) tell_of_changes();
      send_fresh();
    });
  };
  jobs_.start(
      [finish, writer = writer_, before = std::exchange(sent_, newest_), fresh = newest_,
       mirror = mirror_](const CancelToken&) {
        writer->mirror = mirror;
        for (size_t lane = 0; lane < most_lanes; ++lane) {
          if (!fresh[lane] || fresh[lane] == before[lane]) continue;
          Result result = *fresh[lane];
          result.lane = static_cast<int>(lane);
          writer->write(result);
        }
        finish("");
      },
      [finish](const std::string& fault, const CancelToken&) { finish(fault); });
}

}  // namespace posescope
