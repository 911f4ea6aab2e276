#include "window/exporter.h"

#include <QFileDialog>
#include <QMessageBox>
#include <QProgressBar>
#include <QProgressDialog>

#include "base/assign_if_changed.h"
#include "render/picture_formats.h"

namespace posescope {
namespace {

QMessageBox* message_box(QWidget* window, const QString& title, const QString& text,
                         QMessageBox::StandardButtons buttons) {
  auto* box = new QMessageBox(QMessageBox::NoIcon, title, text, buttons, window);
  box->setTextFormat(Qt::PlainText);
  box->setAttribute(Qt::WA_DeleteOnClose);
  return box;
}

QString unsaved_text(const Document::Work& work) {
  return "Your corrections to " + qt(work.view.player.source.name) + " are not saved. Save them as results?";
}

/// Suggests a path beside the source, so that results replay, and never a name that is taken.
fs::path suggested_path(const PlayerStatus& player, const std::string& suffix, const std::string& extension) {
  std::error_code ignored;
  const fs::path folder =
      fs::exists(player.spec.text, ignored) ? fs::absolute(player.spec.text).parent_path() : fs::current_path();
  return unused_name(folder / (fs::path(player.source.name).stem().string() + suffix), extension);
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
                               "Save the whole analysis with your corrections, to open again later")),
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
  on(save_results, [this] { ask_and_save(document_.work()); });
  connect(&document, &Document::left_unsaved, this, [this](const Document::Work& work) {
    QMessageBox* box =
        message_box(window_, "Corrections", unsaved_text(work), QMessageBox::Save | QMessageBox::Discard);
    connect(
        box, &QDialog::finished, this,
        [this, work](int answer) {
          if (answer == QMessageBox::Save) ask_and_save(work);
        },
        Qt::QueuedConnection);
    box->open();
  });
}

void Exporter::present(const SessionView& view) {
  const bool can_export = view.can_save() && view.player.source.kind != SourceKind::live,
             analysed = can_export && document_.has_analysis(), has_person = analysed && document_.person().has_value();
  export_all->setEnabled(can_export);
  export_person->setEnabled(
      has_person && (document_.person() == state_.overlay().selected.id || document_.tracks().motion().size() == 1));
  for (QAction* action : {save_figure, save_curve_video}) action->setEnabled(has_person);
  save_results->setEnabled(analysed);
}

bool Exporter::may_close() {
  if (!document_.has_unsaved_corrections()) return true;
  const Document::Work work = document_.work();
  const int answer = message_box(window_, "Corrections", unsaved_text(work),
                                 QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel)
                         ->exec();
  if (answer == QMessageBox::Save) ask_and_save(work, true);
  return answer == QMessageBox::Discard;
}

std::optional<Output> Exporter::ask_for_output(const QString& title, const PlayerStatus& player,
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
  dialog.selectFile(qt(suggested_path(player, suffix, formats[0].extensions[0])));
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
  if (const auto output = ask_for_output(title, session_.player().status(), suffix, names)) export_to(*output, person);
}

void Exporter::ask_and_save(const Document::Work& work, bool then_close) {
  const auto output =
      ask_for_output("Save results", work.view.player, work.corrections.empty() ? "" : "-corrected", {"jsonl"});
  if (!output) return;
  // The dialog has asked before replacing anything.
  start({.view = work.view,
         .output = *output,
         .formats = data_formats(),
         .excerpt = {.corrections = work.corrections},
         .analysis = work.analysis,
         .first_lane_only = true,
         .may_replace_replay = true},
        [this, work, then_close] {
          document_.mark_saved(work);
          if (then_close) window_->close();
        });
}

void Exporter::export_to(const Output& output, std::optional<int> person) {
  const SessionView view = session_.view();
  if (!view.can_save()) {
    emit said("Not saved: the lanes have no results yet");
    return;
  }
  document_.sync(view);
  const Document::Work work = document_.work();
  start({view,
         session_.pose_options(),
         output,
         formats_showing(state_.overlay()),
         {document_.tracks().period_of(view.player.mode.first, view.player.mode.last), person, work.corrections},
         work.analysis,
         person.has_value(),
         state_.overlay().heatmap},
        [] {});
}

void Exporter::start(const ExportRequest& request, const std::function<void()>& saved) {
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
