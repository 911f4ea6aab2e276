#include "window/exporter.h"

#include <QEventLoop>
#include <QFileDialog>
#include <QProgressBar>
#include <QProgressDialog>

#include "base/assign_if_changed.h"
#include "render/picture_formats.h"
#include "window/message_box.h"

namespace posescope {
namespace {

/// Suggests a path beside the source, and never a name that is taken.
fs::path suggested_path(const SourceSpec& source, const std::string& suffix, const std::string& extension) {
  fs::path place = source.lasting_path().empty() ? fs::current_path() / source.path.filename() : source.lasting_path();
  if (!place.has_filename()) place = place.parent_path();
  return unused_name(place.parent_path() / (place.stem().string() + suffix), extension);
}

}  // namespace

Exporter::Exporter(Session& session, Document& document, const ViewState& state, QWidget* window)
    : QObject(window),
      export_all(make_action(this, "Export…", QKeySequence("Ctrl+E"), "Save every lane and person, over the range")),
      export_person(make_action(this, "Export the selected person…", QKeySequence("Ctrl+Shift+E"),
                                "Save one person in the first lane, over the range")),
      save_figure(make_action(this, "Save a figure…", QKeySequence("Ctrl+Shift+F"),
                              "Save the curves and their table as a PDF or picture")),
      save_curve_video(make_action(this, "Save a video with the curve…", QKeySequence("Ctrl+Shift+V"),
                                   "Save the range as a video, with the curve running under it")),
      save_results(make_action(this, "Save results…", QKeySequence("Ctrl+Shift+S"),
                               "Save the whole analysis with your corrections and range, to carry on later")),
      session_(session),
      document_(document),
      state_(state),
      window_(window) {
  const auto on = [&](QAction* action, const std::function<void()>& job) {
    connect(action, &QAction::triggered, this, job);
  };
  on(export_all, [this] { ask_and_export("Export", "-poses", {}, std::nullopt); });
  on(export_person, [this] {
    const std::optional<int> id = document_.person();
    if (!id) return;
    ask_and_export("Export " + qt(title_of(*id, document_.tracks().names())), fmt::format("-person{}", *id), {}, id);
  });
  on(save_figure, [this] { ask_and_export("Save a figure", "-figure", {"figure"}, document_.person()); });
  on(save_curve_video,
     [this] { ask_and_export("Save a video with the curve", "-curve", {"curves"}, document_.person()); });
  on(save_results, [this] { ask_and_save(); });
}

void Exporter::present(const SessionView& view) {
  const bool can_export = view.can_save() && view.player.source.kind != SourceKind::live,
             analysed = can_export && document_.has_analysis(), has_person = analysed && document_.person().has_value();
  export_all->setEnabled(can_export);
  export_person->setEnabled(
      has_person && (document_.person() == state_.overlay().selected || document_.tracks().motion().size() == 1));
  for (QAction* action : {save_figure, save_curve_video}) action->setEnabled(has_person);
  save_results->setEnabled(document_.has_analysis());
}

std::optional<Output> Exporter::ask_for_output(const QString& title, const SourceSpec& source,
                                               const std::string& suffix, const std::vector<std::string>& names) {
  std::vector<Format> formats = all_formats({});
  std::erase_if(formats, [&](const Format& format) {
    return format.extensions.empty() || (!names.empty() && std::ranges::count(names, format.name) == 0);
  });
  QStringList filters;
  for (const Format& format : formats) {
    QStringList patterns;
    for (const std::string& extension : format.extensions) patterns << "*" + qt(extension);
    filters << QString("%1 (%2)").arg(qt(format.title), patterns.join(' '));
  }
  QFileDialog dialog(window_, title, {}, filters.join(";;"));
  const auto chosen = [&]() -> const Format& {
    return formats[std::max<qsizetype>(0, filters.indexOf(dialog.selectedNameFilter()))];
  };
  const auto apply_filter = [&] { dialog.setDefaultSuffix(qt(chosen().extensions[0])); };
  apply_filter();
  connect(&dialog, &QFileDialog::filterSelected, this, apply_filter);
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.selectFile(qt(suggested_path(source, suffix, formats[0].extensions[0])));
  if (dialog.exec() != QDialog::Accepted) return std::nullopt;

  // An extension that was typed says more than a filter that may have been left alone.
  fs::path path = dialog.selectedFiles()[0].toStdString();
  if (chosen().extensions[0].empty() && extension_of(path) == formats[0].extensions[0])
    path.replace_extension();  // This format is a folder.
  const auto fits = [&](const Format& format) { return std::ranges::count(format.extensions, extension_of(path)) > 0; };
  const auto typed =
      std::ranges::find_if(formats, [&](const Format& format) { return !format.by_name_only && fits(format); });
  return Output{path, (fits(chosen()) || typed == formats.end() ? chosen() : *typed).name};
}

void Exporter::ask_and_export(const QString& title, const std::string& suffix, const std::vector<std::string>& names,
                              std::optional<int> person) {
  if (const auto output = ask_for_output(title, session_.player().status().frames_from, suffix, names))
    export_to(*output, person);
}

bool Exporter::ask_and_save() {
  const std::shared_ptr<Analysis> analysis = document_.analysis();
  if (!analysis) return false;
  const std::vector<Correction> corrections = document_.tracks().corrections();
  const auto output =
      ask_for_output("Save results", analysis->subject.source, corrections.empty() ? "" : "-corrected", {"jsonl"});
  if (!output) return false;

  SessionView view = session_.view();
  view.analysis = analysis;
  // The dialog has asked before replacing anything.
  const ExportRequest request{.view = view,
                              .output = *output,
                              .formats = data_formats(),
                              .excerpt = {.corrections = corrections},
                              .first_lane_only = !analysis->is_saved(),
                              .saved_range = document_.range()};
  // The progress dialog keeps the user from doing anything else meanwhile. A signal may end the wait.
  QEventLoop waiting;
  const auto succeeded = std::make_shared<bool>(false);
  connect(start(request, [succeeded] { *succeeded = true; }), &QObject::destroyed, &waiting, &QEventLoop::quit);
  waiting.exec();
  if (*succeeded && analysis == document_.analysis()) document_.mark_saved(output->path);
  return *succeeded;
}

void Exporter::export_to(const Output& output, std::optional<int> person) {
  const SessionView view = session_.view();
  if (!view.can_save()) {
    emit said("Not saved: the lanes have no results yet");
    return;
  }
  document_.sync(view);
  const TrackTable& tracks = document_.tracks();
  start({.view = view,
         .output = output,
         .formats = formats_showing(state_.overlay()),
         .excerpt = {tracks.period_of(view.player.mode.first, view.player.mode.last), person, tracks.corrections()},
         .first_lane_only = person.has_value(),
         .heatmaps = state_.overlay().heatmap},
        [] {});
}

QWidget* Exporter::start(const ExportRequest& request, const std::function<void()>& saved) {
  session_.player().set_playing(false);
  auto* dialog = new QProgressDialog("Exporting…", "Cancel", 0, 1000, window_);
  dialog->setWindowTitle("Export");
  dialog->setWindowModality(Qt::WindowModal);
  dialog->show();
  const Progress progress = [dialog, last = std::make_shared<int>(-1)](const std::string& activity, double fraction) {
    const int value = std::clamp(qRound(1000 * fraction), 0, 999);
    if (!assign_if_changed(*last, value)) return;
    QMetaObject::invokeMethod(dialog, [=] {
      if (dialog->wasCanceled()) return;
      dialog->setLabelText(qt(activity) + "…");
      // The dialog's own `setValue` would run the event loop within itself.
      dialog->findChild<QProgressBar*>()->setValue(value);
    });
  };
  const auto work = [this, request, dialog, progress, saved, engine = session_.engine](const CancelToken& cancel) {
    QStringList warnings;
    const int64_t frames = export_results(
        engine, request, progress, [&](const std::string& warning) { warnings << qt(warning); }, cancel);
    const QString outcome = QString("Exported %1 frames to %2").arg(frames).arg(qt(request.output.path));
    QMetaObject::invokeMethod(this, [this, dialog, outcome, warnings, saved] {
      dialog->hide();
      dialog->deleteLater();
      show_outcome(outcome, warnings);
      saved();
    });
  };
  CancelToken job = jobs_.start(work, [this, dialog](const std::string& fault, const CancelToken& cancel) {
    QMetaObject::invokeMethod(this, [this, dialog, fault, cancel] {
      dialog->hide();
      dialog->deleteLater();
      if (cancel.cancelled())
        show_outcome("Not saved: " + qt(fault), {});
      else
        show_outcome("Not saved", {qt(fault)});
    });
  });
  connect(dialog, &QProgressDialog::canceled, this, [job]() mutable { job.cancel(); });
  return dialog;
}

/// An export may take long, and its end go unseen, so anything amiss waits to be read.
void Exporter::show_outcome(const QString& outcome, const QStringList& warnings) {
  constexpr int most_lines = 8;
  emit said(warnings.empty() ? outcome : outcome + ": " + warnings[0]);
  if (warnings.empty()) return;
  QMessageBox* box =
      message_box(window_, "Export", outcome + "\n\n" + warnings.mid(0, most_lines).join('\n'), QMessageBox::Ok);
  if (warnings.size() > most_lines) box->setDetailedText(warnings.join('\n'));
  box->open();
}

}  // namespace posescope
