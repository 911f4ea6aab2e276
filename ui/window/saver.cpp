#include "window/saver.h"

#include <QDateTime>
#include <QFileDialog>
#include <QMessageBox>
#include <QProgressDialog>
#include <QStandardPaths>

#include "base/scope_exit.h"
#include "engine/saving.h"
#include "widgets/theme.h"

namespace posescope {
namespace {

std::mutex naming;  // held until a snapshot is written, so that two in one second get two names

/// A path that no file has yet, with this extension or as .jsonl.
fs::path new_path(QStandardPaths::StandardLocation place, const char* extension) {
  const fs::path folder = fs::path(QStandardPaths::writableLocation(place).toStdString()) / "posescope";
  fs::create_directories(folder);
  const std::string stem = QDateTime::currentDateTime().toString("yyyy-MM-dd_HH-mm-ss").toStdString();
  fs::path path = folder / (stem + extension);
  for (int copy = 2; fs::exists(path) || fs::exists(fs::path(path).replace_extension(".jsonl")); ++copy)
    path = folder / fmt::format("{}_{}{}", stem, copy, extension);
  return path;
}

}  // namespace

Saver::Saver(Session& session, const ViewState& state, QWidget* window)
    : QObject(window),
      snapshot(make_action(this, "Snapshot", QKeySequence("Ctrl+S"),
                           "Save this picture and its keypoints in the Pictures folder")),
      record(make_action(this, "Record", QKeySequence("Ctrl+R"),
                         "Record the video and its keypoints in the Videos folder", true)),
      export_all(make_action(this, "Export…", QKeySequence("Ctrl+E"), "Process every frame, and save the results")),
      session_(session),
      state_(state),
      window_(window) {
  record->setIcon(symbol_icon(Symbol::record, 0xf43f5e));
  connect(snapshot, &QAction::triggered, this, &Saver::take_snapshot);
  connect(record, &QAction::toggled, this, [this](bool on) { on ? start_recording() : stop_recording(); });
  connect(export_all, &QAction::triggered, this, &Saver::ask_and_export);
  // An export may take long, and its end go unseen, so this waits to be read.
  connect(this, &Saver::warned, this, [this](const QString& done, const QStringList& warnings) {
    constexpr int most_lines = 8;
    auto* box = new QMessageBox(QMessageBox::Warning, "Export", done + "\n\n" + warnings.mid(0, most_lines).join('\n'),
                                QMessageBox::Ok, window_);
    if (warnings.size() > most_lines) box->setDetailedText(warnings.join('\n'));
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
  });
}

Saver::~Saver() { session_.set_listener({}); }

CancelToken Saver::start_job(std::function<QString(const CancelToken&)> job) {
  return jobs_.start([this, job = std::move(job)](const CancelToken& cancel) { emit said(job(cancel)); },
                     [this](const std::string& fault, const CancelToken&) { emit said("Not saved: " + qt(fault)); });
}

void Saver::present(const SessionView& view) {
  if (recorder_ && (recorder_->failed() || !recorder_->fits(view))) record->setChecked(false);
  snapshot->setEnabled(view.can_save());
  record->setEnabled(recorder_ || (view.can_save() && view.player.source.kind != SourceKind::pictures));
  export_all->setEnabled(view.can_save() && view.player.source.kind != SourceKind::live);
}

void Saver::take_snapshot() {
  const SessionView view = session_.view();
  if (!view.can_save()) return;
  if (page_ != nullptr && page_->isVisible()) {
    start_job([image = page_->grab().toImage()](const CancelToken&) {
      const std::lock_guard lock(naming);
      const fs::path picture = new_path(QStandardPaths::PicturesLocation, ".png");
      write_file(picture, encode_picture(picture, image));
      return "Saved " + qt(picture.string());
    });
    return;
  }
  Overlay overlay = state_.overlay();
  overlay.mirror = false;  // the picture must have the keypoints' coordinates
  start_job([view, overlay](const CancelToken&) {
    const std::lock_guard lock(naming);
    const fs::path picture = new_path(QStandardPaths::PicturesLocation, ".png");
    save_snapshot(view, picture, all_formats(overlay));
    return "Saved " + qt(picture.string()) + " and its .jsonl";
  });
}

void Saver::start_recording() {
  const SessionView view = session_.view();
  try {
    if (!view.can_save()) fail("the lanes have no results yet");
    recording_path_ = new_path(QStandardPaths::MoviesLocation, ".mp4");
    recorder_ = std::make_shared<Recorder>(recording_path_, view);
  } catch (const std::exception& error) {
    record->setChecked(false);
    emit said("Can't record: " + qt(error.what()));
    return;
  }
  session_.set_listener(
      [recorder = recorder_.get()](const Result& result, Origin origin) { recorder->add(result, origin); });
  record->setText("Stop");
  emit said("Recording to " + qt(recording_path_.string()));
}

void Saver::stop_recording() {
  if (!recorder_) return;
  session_.set_listener({});
  record->setText("Record");
  start_job([recorder = std::exchange(recorder_, nullptr), path = recording_path_](const CancelToken&) {
    const std::string fault = recorder->finish();
    if (!recorder->kept_anything()) throw Error(fault);
    return "Saved " + qt(path.string()) + " and its .jsonl" + qt(fault.empty() ? "" : ", up to this fault: " + fault);
  });
}

void Saver::ask_and_export() {
  std::vector<Format> formats = all_formats({});
  std::erase_if(formats, [](const Format& format) { return format.extensions.empty(); });
  QStringList filters;
  for (const Format& format : formats) filters << QString("%1 (*%2)").arg(qt(format.title), qt(format.extensions[0]));
  QFileDialog dialog(window_, "Export every frame", {}, filters.join(";;"));
  const auto chosen = [&]() -> const Format& {
    return formats[std::max<qsizetype>(0, filters.indexOf(dialog.selectedNameFilter()))];
  };
  const auto follow_filter = [&] { dialog.setDefaultSuffix(qt(chosen().extensions[0])); };
  follow_filter();
  connect(&dialog, &QFileDialog::filterSelected, this, follow_filter);
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  if (dialog.exec() != QDialog::Accepted) return;
  // An extension that was typed says more than a filter that may have been left alone.
  const std::string path = dialog.selectedFiles()[0].toStdString();
  const auto fits = [&](const Format& format) { return std::ranges::count(format.extensions, extension_of(path)) > 0; };
  const auto typed =
      std::ranges::find_if(formats, [&](const Format& format) { return !format.by_name_only && fits(format); });
  export_to({path, (fits(chosen()) || typed == formats.end() ? chosen() : *typed).name});
}

void Saver::export_to(const Output& output) {
  const ExportRequest request{session_.view(), session_.pose_options(), output, all_formats(state_.overlay())};
  if (!request.view.can_save()) {
    emit said("Not saved: the lanes have no results yet");
    return;
  }
  session_.player().set_playing(false);
  auto* dialog = new QProgressDialog("Processing every frame…", "Cancel", 0, 1000, window_);
  dialog->setWindowTitle("Export");
  dialog->setWindowModality(Qt::WindowModal);
  dialog->show();
  const Progress progress = [dialog](const std::string&, double fraction) {
    QMetaObject::invokeMethod(dialog, [=] {
      return dialog->wasCanceled() ? void() : dialog->setValue(std::clamp(qRound(1000 * fraction), 0, 999));
    });
  };
  CancelToken job = start_job([this, request, dialog, progress, engine = session_.engine](const CancelToken& cancel) {
    const ScopeExit close([&] { dialog->deleteLater(); });
    QStringList warnings;
    const int64_t frames = export_results(
        engine, request, progress, [&](const std::string& warning) { warnings << qt(warning); }, cancel);
    const QString done = QString("Exported %1 frames to %2").arg(frames).arg(qt(request.output.path));
    if (!warnings.empty()) emit warned(done, warnings);
    return done;
  });
  connect(dialog, &QProgressDialog::canceled, this, [job]() mutable { job.cancel(); });
}

}  // namespace posescope
