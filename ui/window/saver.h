#pragma once

#include <QWidget>

#include "engine/jobs.h"
#include "engine/recorder.h"
#include "engine/session.h"
#include "widgets/view_state.h"

namespace posescope {

/// The actions and dialogs for snapshots, recordings and exports. The engine's jobs do the writing.
class Saver : public QObject {
  Q_OBJECT

 public:
  Saver(Session& session, const ViewState& state, QWidget* window);
  ~Saver() override;

  QAction *snapshot, *record, *export_all;

  /// While this page shows, a snapshot is a picture of it.
  void prefer_page(QWidget* page) { page_ = page; }

  /// Keeps the actions in step, and ends a recording whose source or lanes have changed.
  void present(const SessionView& view);

  /// Processes every frame of the present source, behind a dialog with progress and cancel.
  void export_to(const Output& output);

 signals:
  void said(const QString& message);
  void warned(const QString& done, const QStringList& warnings);

 private:
  void take_snapshot();
  void start_recording();
  void stop_recording();
  void ask_and_export();

  /// Says what `job` returns or throws.
  CancelToken start_job(std::function<QString(const CancelToken&)> job);

  Session& session_;
  const ViewState& state_;
  QWidget *window_, *page_ = nullptr;
  std::shared_ptr<Recorder> recorder_;
  fs::path recording_path_;
  Jobs jobs_;
};

}  // namespace posescope
