#pragma once

#include "live/saving.h"
#include "window/export_dialog.h"

namespace posescope {

/// Holds the actions that save the document and export from it. The engine's jobs do the writing.
class Exporter : public QObject {
  Q_OBJECT

 public:
  Exporter(Session& session, Document& document, const ViewState& state, QWidget* window);

  QAction *save, *save_as, *open_export;

  void present(const SessionView& view);

  /// Exports the present source, behind a dialog with progress and cancel.
  void export_to(const ExportChoice& choice);

  /// Asks what to export of these files, and does one after another. A fault in one leaves the others to be done.
  void ask_and_export_each(const std::vector<SourceSpec>& sources);

  /// Saves the document in its file, or asks for one, and waits until that is done. Returns whether it was saved.
  bool save_document();

  /// A job returns a line on its outcome.
  using Job = std::function<QString(const Progress&, const Warn&, const CancelToken&)>;
  /// Pauses, and runs the job behind a dialog with progress and cancel. Returns that dialog, which is destroyed when
  /// the job has ended.
  QWidget* start(
      const QString& title, const Job& job, const std::function<void()>& after_success = [] {});

 signals:
  void said(const QString& message);

 private:
  std::optional<ExportChoice> ask_what(const std::vector<SourceSpec>& sources, const std::vector<LaneSpec>& lanes);
  /// A video is analysed when it is first exported, if Study has not done that.
  ExportSubject subject();
  void ask_and_export();
  /// The later passes change the ids of the corrections and of the chosen person, so a job starts only after them.
  bool is_unsettled() const;
  Job waiting_for_the_analysis() const;
  void export_when_settled(const ExportChoice& choice);
  /// Returns whether the job succeeded.
  bool do_and_wait(const QString& title, const Job& job);
  bool ask_and_save();
  bool save_to(const fs::path& path);
  void show_outcome(const QString& outcome, const QStringList& warnings);

  Session& session_;
  Document& document_;
  const ViewState& state_;
  QWidget* window_;
  std::string last_format_;
  Jobs jobs_;
};

}  // namespace posescope
