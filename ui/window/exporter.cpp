#include "window/exporter.h"

#include <QEventLoop>
#include <QFileDialog>
#include <QProgressBar>
#include <QProgressDialog>

#include "render/picture_formats.h"
#include "window/message_box.h"

namespace posescope {

Exporter::Exporter(Session& session, Document& document, const ViewState& state, QWidget* window)
    : QObject(window),
      save(make_action(this, "Save", QKeySequence("Ctrl+S"),
                       "Save the analysis with your corrections and range, to carry on later")),
      save_as(make_action(this, "Save as…", QKeySequence("Ctrl+Shift+S"), "Save that under another name")),
      open_export(make_action(this, "Export…", QKeySequence("Ctrl+E"), "Make a table, a figure or a video")),
      session_(session),
      document_(document),
      state_(state),
      window_(window) {
  connect(save, &QAction::triggered, this, &Exporter::save_document);
  connect(save_as, &QAction::triggered, this, &Exporter::ask_and_save);
  connect(open_export, &QAction::triggered, this, &Exporter::ask_and_export);
}

void Exporter::present(const SessionView& view) {
  const SourceKind kind = view.player.source.kind;
  open_export->setVisible(kind != SourceKind::live);
  const bool has_source = view.frame && view.main_lane().state == LaneView::State::ready;
  open_export->setEnabled(has_source || document_.has_analysis());
  for (QAction* action : {save, save_as}) {
    action->setVisible(kind == SourceKind::video || document_.has_analysis());
    action->setEnabled(action->isVisible() && open_export->isEnabled());
  }
}

std::optional<ExportChoice> Exporter::ask_what(const std::vector<SourceSpec>& sources,
                                               const std::vector<LaneSpec>& lanes) {
  const char* usual_format = state_.workspace() == Workspace::study ? "angles" : "csv";
  const std::optional<int> selected = document_.is_shown() ? state_.overlay().selected : std::nullopt;
  ExportDialog dialog(
      document_,
      {sources, lanes, last_format_.empty() ? usual_format : last_format_, selected, state_.shows_one_lane()}, window_);
  if (dialog.exec() != QDialog::Accepted) return std::nullopt;
  const ExportChoice choice = dialog.choice();
  last_format_ = choice.output.format;
  return choice;
}

ExportSubject Exporter::subject() {
  document_.sync(session_.view());
  document_.analyse();
  return ExportSubject::of(session_.view(), document_.analysis());
}

void Exporter::ask_and_export() {
  const std::vector<LaneSpec> lanes = subject().lanes;
  if (const auto choice = ask_what({session_.player().status().frames_from}, lanes)) export_to(*choice);
}

bool Exporter::is_unsettled() const { return document_.busy() && !document_.analysis()->is_saved(); }

Exporter::Job Exporter::waiting_for_the_analysis() const {
  return [analysis = document_.analysis()](const Progress& progress, const Warn&, const CancelToken& cancel) {
    analysis->wait([&](const std::string& activity, double fraction) {
      cancel.throw_if_cancelled();
      progress(activity, fraction);
    });
    return QString();
  };
}

void Exporter::export_when_settled(const ExportChoice& choice) {
  start("Export", waiting_for_the_analysis(), [this, choice, analysis = document_.analysis()] {
    if (analysis != document_.analysis()) return;
    ExportChoice settled = choice;
    settled.person = document_.catch_up(choice.person);
    if (choice.person && !settled.person)
      return show_outcome("Not saved", {QString("the whole clip shows #%1 to be no subject").arg(*choice.person)});
    export_to(settled);
  });
}

void Exporter::export_to(const ExportChoice& choice) {
  const ExportSubject exported = subject();
  if (exported.lanes.empty()) {
    emit said("Not saved: no lane works");
    return;
  }
  if (is_unsettled()) return export_when_settled(choice);
  const TrackTable& tracks = document_.tracks();
  Overlay overlay = state_.overlay();
  overlay.selected = choice.person;
  Excerpt excerpt = tracks.excerpt();
  excerpt.period = tracks.period_of(choice.range.first, choice.range.last);
  excerpt.person = choice.person;
  const ExportRequest request{.subject = exported,
                              .output = choice.output,
                              .formats = formats_showing(overlay),
                              .excerpt = excerpt,
                              .only_lane = choice.only_lane,
                              .heatmaps = overlay.heatmap};
  start("Export", [request, engine = session_.engine](const auto& progress, const auto& warn, const auto& cancel) {
    const int64_t frames = export_results(engine, request, progress, warn, cancel);
    return QString("Exported %1 frames to %2").arg(frames).arg(qt(request.output.path));
  });
}

void Exporter::ask_and_export_each(const std::vector<SourceSpec>& sources) {
  const SessionView view = session_.view();
  std::vector<LaneSpec> lanes = ExportSubject::of(view, nullptr).lanes;
  if (view.replays() || lanes.empty()) lanes = session_.lanes().specs();
  const std::optional<ExportChoice> choice = ask_what(sources, lanes);
  if (!choice) return;
  if (choice->only_lane) lanes = {LaneSpec(lanes.at(*choice->only_lane))};
  Overlay overlay = state_.overlay();
  overlay.selected.reset();  // That id is somebody else in another file.
  const ExportRequest pattern{.subject = {{}, lanes, view.options},
                              .output = choice->output,
                              .formats = formats_showing(overlay),
                              .heatmaps = overlay.heatmap};
  start("Export", [sources, pattern, engine = session_.engine](const auto& progress, const auto& warn,
                                                               const auto& cancel) {
    const Format& format = format_of(pattern.output, pattern.formats);
    size_t tried = 0, done = 0;
    for (const SourceSpec& source : sources) {
      const std::string name = last_name(source.path),
                        title = fmt::format("{} ({} of {})", name, ++tried, sources.size());
      const auto tell = [&](const std::string& activity, double fraction) {
        progress(title + ": " + activity, fraction);
      };
      const auto warn_of_it = [&](const std::string& text) {
        warn(text.find(name) == std::string::npos ? name + ": " + text : text);
      };
      try {
        ExportRequest request = pattern;
        request.subject.source = source;
        request.output.path = suggested_path(source, export_suffix(format), format.extensions[0], pattern.output.path);
        export_results(engine, request, tell, warn_of_it, cancel);
        ++done;
      } catch (const std::exception& error) {
        if (cancel.cancelled()) break;
        warn_of_it(error.what());
      }
    }
    const QString place = pattern.output.path.empty() ? ", each beside its source" : " to " + qt(pattern.output.path);
    return QString("Exported %1 of %2 files").arg(done).arg(sources.size()) + place;
  });
}

bool Exporter::save_document() {
  const fs::path file = document_.file();
  return file.empty() ? ask_and_save() : save_to(file);
}

bool Exporter::ask_and_save() {
  if (!document_.has_analysis()) document_.analyse();
  if (!document_.has_analysis()) return false;
  const char* suffix = document_.tracks().corrections().empty() ? "" : "-corrected";
  const char* title =
      document_.lost_its_file() ? "Save under a new name, since the file was changed elsewhere" : "Save";
  QFileDialog dialog(window_, title, {}, "Results (*.jsonl)");
  dialog.setDefaultSuffix("jsonl");
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.selectFile(qt(suggested_path(document_.analysis()->subject.source, suffix, ".jsonl")));
  if (dialog.exec() != QDialog::Accepted) return false;
  // Results open again only under this extension.
  const fs::path path = dialog.selectedFiles()[0].toStdString();
  return save_to(extension_of(path) == ".jsonl" ? path : unused_name(path, ".jsonl"));
}

bool Exporter::save_to(const fs::path& path) {
  const std::shared_ptr<Analysis> analysis = document_.analysis();
  if (!analysis) return false;
  if (is_unsettled()) {
    if (!do_and_wait("Save", waiting_for_the_analysis()) || analysis != document_.analysis()) return false;
    document_.catch_up();
  }
  const ExportRequest request{.subject = ExportSubject::of(session_.view(), analysis),
                              .output = {path, "jsonl"},
                              .formats = data_formats(),
                              .excerpt = document_.tracks().excerpt(),
                              .only_lane = analysis->is_saved() ? std::nullopt : std::optional<size_t>(0),
                              .saved_range = document_.range()};
  const Job save_it = [request, engine = session_.engine](const auto& progress, const auto& warn, const auto& cancel) {
    export_results(engine, request, progress, warn, cancel);
    return "Saved " + qt(request.output.path);
  };
  if (!do_and_wait("Save", save_it)) return false;
  if (analysis == document_.analysis()) document_.mark_saved(path);
  return true;
}

bool Exporter::do_and_wait(const QString& title, const Job& job) {
  const auto succeeded = std::make_shared<std::atomic<bool>>(false);
  const QWidget* dialog = start(title, [job, succeeded](const auto& progress, const auto& warn, const auto& cancel) {
    QString outcome = job(progress, warn, cancel);
    *succeeded = true;
    return outcome;
  });
  // The progress dialog keeps the user from doing anything else meanwhile. A signal may end the wait.
  QEventLoop waiting;
  connect(dialog, &QObject::destroyed, &waiting, &QEventLoop::quit);
  waiting.exec();
  return *succeeded;
}

QWidget* Exporter::start(const QString& title, const Job& job, const std::function<void()>& after_success) {
  session_.player().set_playing(false);
  auto* dialog = new QProgressDialog("Starting…", "Cancel", 0, 1000, window_);
  dialog->findChild<QLabel*>()->setTextFormat(Qt::PlainText);
  dialog->setMinimumWidth(420);
  dialog->setWindowTitle(title);
  dialog->setWindowModality(Qt::WindowModal);
  dialog->show();
  const auto warnings = std::make_shared<QStringList>();
  const auto work = [job, warnings](const CancelToken& cancel, const Progress& progress) {
    return job(
        progress, [&](const std::string& warning) { *warnings << qt(warning); }, cancel);
  };
  const auto finish = [this, dialog](const QString& outcome, const QStringList& faults) {
    dialog->hide();
    dialog->deleteLater();
    show_outcome(outcome, faults);
  };
  const auto failed = [dialog, finish](const std::string& fault) {
    if (dialog->wasCanceled()) return finish("Not saved: " + qt(fault), {});
    finish("Not saved", {qt(fault)});
  };
  const auto told = [dialog](const std::string& activity, double fraction) {
    if (dialog->wasCanceled()) return;
    dialog->setLabelText(qt(activity) + "…");
    // The dialog's own `setValue` would run the event loop within itself.
    dialog->findChild<QProgressBar*>()->setValue(std::clamp(qRound(1000 * fraction), 0, 999));
  };
  const auto done = [finish, warnings, after_success](const QString& outcome) {
    finish(outcome, *warnings);
    after_success();
  };
  jobs_.start(work, done, failed, told);
  connect(dialog, &QProgressDialog::canceled, this, [this] { jobs_.cancel(); });
  return dialog;
}

/// An export may take long, and its end go unseen, so anything amiss waits to be read.
void Exporter::show_outcome(const QString& outcome, const QStringList& warnings) {
  constexpr int most_lines = 8;
  if (outcome.isEmpty()) return;
  emit said(warnings.empty() ? outcome : outcome + ": " + warnings[0]);
  if (warnings.empty()) return;
  QMessageBox* box =
      message_box(window_, "Export", outcome + "\n\n" + warnings.mid(0, most_lines).join('\n'), QMessageBox::Ok);
  if (warnings.size() > most_lines) box->setDetailedText(warnings.join('\n'));
  box->open();
}

}  // namespace posescope
