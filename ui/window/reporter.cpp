#include "window/reporter.h"

#include <QDesktopServices>
#include <QFileDialog>
#include <QStandardPaths>

#include "base/scope_exit.h"

namespace posescope {
namespace {

/// Plays a camera or stream until enough of its frames have come, and then pauses it so that the lanes rest.
std::shared_ptr<const HeldFrames> take_frames(Session& session, const Progress& progress) {
  const PlayerStatus player = session.player().status();
  const auto held = std::make_shared<HeldFrames>(player.source);
  std::mutex mutex;
  std::condition_variable arrived;
  double newest = -INFINITY;
  const auto listening = session.listen([&](const Result& result, Origin origin) {
    const std::lock_guard lock(mutex);
    if (origin.source_number != player.source_number || result.frame.captured <= newest) return;
    newest = result.frame.captured;
    held->add(result.frame);
    arrived.notify_all();
  });
  session.player().set_playing(true);
  const ScopeExit pause([&] { session.player().set_playing(false); });
  for (double fullness = 0; fullness < 1;) {
    progress("Taking frames", fullness);
    const PlayerStatus now = session.player().status();
    const bool has_ended = now.state != PlayerStatus::State::ready || !now.playing;
    if (has_ended && fullness == 0) fail("{} gave no frames", player.source.name);
    if (has_ended) break;
    std::unique_lock lock(mutex);
    arrived.wait_for(lock, std::chrono::milliseconds(100));
    fullness = held->fullness();
  }
  return held;
}

}  // namespace

Reporter::Reporter(Session& session, Exporter& exporter, const ViewState& state, QWidget* window)
    : QObject(window),
      report(make_action(this, "Report…", QKeySequence("Ctrl+Shift+E"),
                         "Write a page on how these lanes differ, and which to choose")),
      session_(session),
      exporter_(exporter),
      state_(state),
      window_(window) {
  connect(report, &QAction::triggered, this, &Reporter::ask_and_write);
}

void Reporter::present(const SessionView& view) {
  report->setVisible(!view.replays());
  report->setEnabled(write && view.can_save() && !view.shows_clip);
}

void Reporter::ask_and_write() {
  const SessionView view = session_.view();
  const bool live = view.player.source.kind == SourceKind::live;
  QFileDialog dialog(window_, "Report", {}, "Web page (*.html)");
  dialog.setDefaultSuffix("html");
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  const fs::path documents = QStandardPaths::writableLocation(QStandardPaths::DocumentsLocation).toStdString();
  const fs::path folder = fs::is_directory(documents) ? documents : fs::current_path();
  dialog.selectFile(
      qt(live ? unused_name(folder / "report", ".html") : suggested_path(view.player.spec, "-report", ".html")));
  if (dialog.exec() != QDialog::Accepted) return;

  fs::path path = dialog.selectedFiles()[0].toStdString();
  if (extension_of(path) != ".html") path = unused_name(path, ".html");
  const ReportRequest request{view.player.spec, ExportSubject::of(view, nullptr).lanes,
                              view.options,     session_.engine->options,
                              state_.privacy(), path};
  const auto job = [&session = session_, write = write, request, live](const Progress& progress, const Warn&,
                                                                       const CancelToken&) {
    ReportRequest whole = request;
    if (live) whole.held = take_frames(session, progress);
    return qt(write(whole, progress));
  };
  exporter_.start("Report", job, [path] { QDesktopServices::openUrl(QUrl::fromLocalFile(qt(path))); });
}

}  // namespace posescope
