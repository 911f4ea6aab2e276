#include "window/capture.h"

#include <QDateTime>
#include <QStandardPaths>

#include "live/saving.h"
#include "widgets/common/theme.h"

namespace posescope {
namespace {

std::mutex naming;  // This is held until a snapshot is written, so that two in one second get two names.

/// Returns a path that no file has yet, with this extension or as .jsonl.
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

Capture::Capture(Session& session, const ViewState& state, QWidget* window)
    : QObject(window),
      snapshot(make_action(this, "Snapshot", QKeySequence("Ctrl+P"),
                           "Save this picture and its keypoints in the Pictures folder")),
      record(make_action(this, "Record", QKeySequence("Ctrl+R"),
                         "Record the video and its keypoints in the Videos folder", true)),
      session_(session),
      state_(state) {
  record->setIcon(symbol_icon(Symbol::record, 0xf43f5e));
  connect(&state, &ViewState::privacy_changed, this, [this] {
    if (recorder_) recorder_->set_privacy(state_.privacy());
  });
  connect(snapshot, &QAction::triggered, this, &Capture::take_snapshot);
  connect(record, &QAction::toggled, this, [this](bool on) {
    if (on)
      start_recording();
    else
      stop_recording();
  });
}

void Capture::start_job(const std::function<QString()>& job) {
  jobs_.start([job](const CancelToken&, const Progress&) { return job(); },
              [this](const QString& outcome) { emit said(outcome); },
              [this](const std::string& fault) { emit said("Not saved: " + qt(fault)); });
}

void Capture::present(const SessionView& view) {
  if (recorder_ && (recorder_->failed() || !recorder_->fits(view))) record->setChecked(false);
  snapshot->setEnabled(view.can_save());
  record->setEnabled(recorder_ || (view.can_save() && view.player.source.kind != SourceKind::pictures));
}

void Capture::take_snapshot() {
  const SessionView view = session_.view();
  if (!view.can_save()) return;
  if (page_ != nullptr && page_->isVisible()) {
    start_job([image = page_->grab().toImage()] {
      const std::lock_guard lock(naming);
      const fs::path picture = new_path(QStandardPaths::PicturesLocation, ".png");
      write_file(picture, encode_picture(picture, image));
      return "Saved " + qt(picture.string());
    });
    return;
  }
  Overlay overlay = state_.overlay();
  overlay.mirror = false;  // The picture must have the keypoints' coordinates.
  start_job([view, overlay] {
    const std::lock_guard lock(naming);
    const fs::path picture = new_path(QStandardPaths::PicturesLocation, ".png");
    save_snapshot(view, overlay.names, picture, formats_showing(overlay));
    return "Saved " + qt(picture.string()) + " and its .jsonl";
  });
}

void Capture::start_recording() {
  const SessionView view = session_.view();
  try {
    if (!view.can_save()) fail("the lanes have no results yet");
    recording_path_ = new_path(QStandardPaths::MoviesLocation, ".mp4");
    recorder_ = std::make_shared<Recorder>(recording_path_, view, state_.privacy());
  } catch (const std::exception& error) {
    record->setChecked(false);
    emit said("Can't record: " + qt(error.what()));
    return;
  }
  listening_ = session_.listen(std::bind_front(&Recorder::add, recorder_));
  record->setText("Stop");
  emit said("Recording to " + qt(recording_path_.string()));
}

void Capture::stop_recording() {
  if (!recorder_) return;
  listening_.reset();
  record->setText("Record");
  start_job([recorder = std::exchange(recorder_, nullptr), path = recording_path_] {
    const std::string fault = recorder->finish();
    if (!recorder->kept_anything()) throw Error(fault);
    if (!fault.empty()) return "Saved up to this fault: " + qt(fault);
    const QString saved = "Saved " + qt(path.string()) + " and its .jsonl";
    if (recorder->dropped() == 0) return saved;
    return saved +
           QString(", without %1 of its frames, which came faster than they could be written").arg(recorder->dropped());
  });
}

}  // namespace posescope
