#include "window/osc_sender.h"

#include <QComboBox>
#include <QLineEdit>
#include <QSettings>

#include "base/assign_if_changed.h"
#include "base/unlocked.h"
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

OscSender::OscSender(Session& session, const ViewState& state, QWidget* window)
    : QObject(window),
      send(make_action(this, "Send OSC…", QKeySequence("Ctrl+Shift+U"), "Send every lane's results to another program",
                       true)),
      session_(session),
      mirror_(state.mirror->isChecked()) {
  connect(state.mirror, &QAction::toggled, this, [this](bool on) {
    mirror_ = on;
    if (listening_) post_what_is_shown();
  });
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
  const auto writer = std::make_shared<OscWriter>(url, Header());
  close();
  const auto work = [this, writer](const CancelToken& cancel, const Progress& tell_fault) {
    return keep_sending(*writer, cancel, tell_fault);
  };
  const auto told = [this](const std::string& fault, double) {
    emit said(fault.empty() ? "Sending OSC again" : "Can't send OSC, and will keep trying: " + qt(fault));
  };
  jobs_.start(
      work, [](bool) {}, [this](const std::string& fault) { stop("Stopped sending OSC: " + qt(fault)); }, told);
  send->setChecked(true);
  emit said("Sending to " + qt(url));
  post_what_is_shown();
  listening_ = session_.listen([this](const Result& result, Origin origin) { post(result, origin.place); });
}

void OscSender::close() {
  listening_.reset();
  const std::lock_guard lock(mutex_);
  jobs_.abandon();
  waiting_.clear();
  wake_.notify_all();
}

void OscSender::stop(const QString& message) {
  close();
  send->setChecked(false);
  emit said(message);
}

void OscSender::post(const Result& result, size_t lane) {
  const std::lock_guard lock(mutex_);
  waiting_[lane] = result;
  waiting_[lane].lane = static_cast<int>(lane);
  wake_.notify_all();
}

void OscSender::post_what_is_shown() {
  const SessionView view = session_.view();
  for (size_t lane = 0; lane < view.lanes.size(); ++lane) {
    if (view.lanes[lane].result) post(*view.lanes[lane].result, lane);
  }
}

bool OscSender::keep_sending(OscWriter& writer, const CancelToken& cancel, const Progress& tell_fault) {
  std::unique_lock lock(mutex_);
  for (std::string fault;;) {
    wake_.wait(lock, [&] { return cancel.cancelled() || !waiting_.empty(); });
    if (cancel.cancelled()) return true;
    writer.mirror = mirror_;
    for (const auto& entry : std::exchange(waiting_, {})) unlocked(lock, [&] { writer.write(entry.second); });
    if (assign_if_changed(fault, writer.fault())) tell_fault(fault, -1);
  }
}

}  // namespace posescope
