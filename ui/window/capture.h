#pragma once

#include <QWidget>

#include "live/recorder.h"
#include "live/session.h"
#include "state/jobs.h"
#include "state/view_state.h"

namespace posescope {

/// Holds the actions for snapshots and recordings. The engine's jobs do the writing.
class Capture : public QObject {
  Q_OBJECT

 public:
  Capture(Session& session, const ViewState& state, QWidget* window);

  QAction *snapshot, *record;

  /// While this page shows, a snapshot is a picture of it.
  void prefer_page(QWidget* page) { page_ = page; }

  /// Keeps the actions up to date, and ends a recording whose source or lanes have changed.
  void present(const SessionView& view);

 signals:
  void said(const QString& message);

 private:
  void take_snapshot();
  void start_recording();
  void stop_recording();

  /// Says what `job` returns or throws.
  void start_job(const std::function<QString()>& job);

  Session& session_;
  const ViewState& state_;
  QWidget* page_ = nullptr;
  std::shared_ptr<Recorder> recorder_;
  std::shared_ptr<void> listening_;
  fs::path recording_path_;
  Jobs jobs_;
};

}  // namespace posescope
