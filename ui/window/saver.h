#pragma once

#include <QWidget>

#include "live/jobs.h"
#include "live/recorder.h"
#include "live/session.h"
#include "state/view_state.h"

namespace posescope {

/// Holds the actions for snapshots and recordings. The engine's jobs do the writing.
class Saver : public QObject {
  Q_OBJECT

 public:
  Saver(Session& session, const ViewState& state, QWidget* window);
  ~Saver() override;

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
  CancelToken start_job(std::function<QString(const CancelToken&)> job);

  Session& session_;
  const ViewState& state_;
  QWidget* page_ = nullptr;
  std::shared_ptr<Recorder> recorder_;
  fs::path recording_path_;
  Jobs jobs_;
};

}  // namespace posescope
