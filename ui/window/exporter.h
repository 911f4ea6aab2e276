#pragma once

#include <QWidget>

#include "live/saving.h"
#include "state/document.h"

namespace posescope {

/// Holds the actions and dialogs that save a whole clip, or its range. The engine's jobs do the writing.
class Exporter : public QObject {
  Q_OBJECT

 public:
  Exporter(Session& session, Document& document, const ViewState& state, QWidget* window);

  QAction *export_all, *export_person, *save_figure, *save_curve_video, *save_results;

  void present(const SessionView& view);

  /// Exports the range of the present source, behind a dialog with progress and cancel. With a `person`, it exports
  /// only them, in the first lane.
  void export_to(const Output& output, std::optional<int> person = {});

  /// Asks where to save the document, and waits until that is done. Returns whether it was saved.
  bool ask_and_save();

 signals:
  void said(const QString& message);

 private:
  /// Offers these formats, or all if none is named.
  std::optional<Output> ask_for_output(const QString& title, const SourceSpec& source, const std::string& suffix,
                                       const std::vector<std::string>& names);
  void ask_and_export(const QString& title, const std::string& suffix, const std::vector<std::string>& names,
                      std::optional<int> person);
  /// Returns the progress dialog, which is destroyed when the job has ended.
  QWidget* start(const ExportRequest& request, const std::function<void()>& saved);
  void show_outcome(const QString& outcome, const QStringList& warnings);

  Session& session_;
  Document& document_;
  const ViewState& state_;
  QWidget* window_;
  Jobs jobs_;
};

}  // namespace posescope
