#include "window/work_keeper.h"

#include <QApplication>
#include <QFileDialog>
#include <QPushButton>
#include <QSettings>

#include "base/assign_if_changed.h"
#include "window/message_box.h"
#include "window/source_menu.h"

namespace posescope {

namespace {

/// Under this key, the settings have the file in which the work on a video was last saved.
QString saved_work_key(const SourceInfo& video) { return "saved/" + qt(video.fingerprint.digest); }

}  // namespace

WorkKeeper::WorkKeeper(Document& document, Exporter& exporter, bool remember, QWidget* window)
    : QObject(window), document_(document), exporter_(exporter), window_(window) {
  document.confirm_dropping = [this] { return ask_to_save(); };
  document.is_user_deciding = [] {
    const bool is_asked = QApplication::activeModalWidget() != nullptr || QApplication::activePopupWidget() != nullptr;
    return is_asked || QApplication::mouseButtons() != Qt::NoButton;
  };
  if (!remember) return;
  connect(&document, &Document::work_changed, this, &WorkKeeper::keep_journal);
  connect(&document, &Document::started, this, &WorkKeeper::offer_saved_work);
  connect(&document, &Document::restored, this, &WorkKeeper::keep_misfits);
  connect(&document, &Document::saved, this, [this](const QString& path) {
    SourceMenu::add_recent(path);
    QSettings().setValue(saved_work_key(document_.analysis()->subject.info), path);
  });
  QTimer::singleShot(0, this, &WorkKeeper::offer_unsaved_work);
}

bool WorkKeeper::may_close() {
  if (document_.has_unsaved_corrections() && !ask_to_save()) return false;
  journal_.discard();
  return true;
}

/// Returns true if the corrections have been saved, or the user gives them up.
bool WorkKeeper::ask_to_save() {
  const QString question =
      "Your corrections to " + qt(document_.analysis()->subject.info.name) + " are not saved. Save them?";
  const int answer =
      message_box(window_, "Corrections", question, QMessageBox::Save | QMessageBox::Discard | QMessageBox::Cancel)
          ->exec();
  return answer == QMessageBox::Discard || (answer == QMessageBox::Save && exporter_.save_document());
}

/// Asks without waiting for the answer.
void WorkKeeper::offer(const QString& text, const std::vector<Choice>& choices, const QString& refusal) {
  QMessageBox* box = message_box(window_, "posescope", text, QMessageBox::NoButton);
  for (const auto& [label, act] : choices)
    connect(box->addButton(label, QMessageBox::AcceptRole), &QPushButton::clicked, this, act, Qt::QueuedConnection);
  box->addButton(refusal, QMessageBox::RejectRole);
  box->open();
}

void WorkKeeper::present(const PlayerStatus& player) {
  if (player.unlocated_results.empty() || !assign_if_changed(answered_attempt_, player.attempts)) return;
  const auto locate = [this, results = player.unlocated_results] {
    const QString video =
        QFileDialog::getOpenFileName(window_, "Locate the source", qt(results.parent_path().string()));
    if (!video.isEmpty()) document_.open(SourceSpec(results), {.located = video.toStdString()});
  };
  offer(qt(player.state == PlayerStatus::State::failed ? player.message : player.notice), {{"Locate…", locate}},
        "Cancel");
}

void WorkKeeper::keep_journal() {
  try {
    if (document_.has_unsaved_corrections())
      journal_.write(document_.unsaved_work());
    else
      journal_.discard();
  } catch (const std::exception& error) {
    emit said("Your corrections would not outlast a crash: " + qt(error.what()));
  }
}

void WorkKeeper::keep_misfits(const std::vector<Correction>& misfits) {
  if (misfits.empty()) return abandoned_->discard();
  try {
    UnsavedWork work = abandoned_->read();
    work.corrections = misfits;
    abandoned_->write(work);
  } catch (const std::exception& error) {
    emit said(qt(error.what()));
  }
  const QString text =
      "This analysis has nobody at the place of %1 of your corrections. Those are kept, and will be offered again. The "
      "rest are restored.";
  offer(text.arg(misfits.size()), {}, "OK");
}

void WorkKeeper::offer_unsaved_work() {
  abandoned_ = Journal::abandoned();
  if (!abandoned_) return;
  const Choice discard{"Discard", [this] {
                         abandoned_->discard();
                         offer_unsaved_work();
                       }};
  try {
    const UnsavedWork work = abandoned_->read();
    const Choice restore{"Restore", [this, work] { document_.restore(work); }};
    offer("Your corrections to " + qt(last_name(work.source)) + " were not saved when posescope last ended.",
          {restore, discard}, "Later");
  } catch (const std::exception& error) {
    offer("Some unsaved corrections can't be read: " + qt(error.what()), {discard}, "Later");
  }
}

void WorkKeeper::offer_saved_work() {
  const PlayerStatus player = document_.session().player().status();
  const SourceInfo& video = player.source;
  // It is offered once for each opening of the video, and never on top of another question.
  if (video.kind != SourceKind::video || !assign_if_changed(offered_source_, player.source_number)) return;
  const fs::path path = QSettings().value(saved_work_key(video)).toString().toStdString();
  if (std::error_code ignored; fs::equivalent(path, player.spec.path, ignored)) document_.own_its_file();
  if (player.result_overlay || document_.is_restoring() || QApplication::activeModalWidget() != nullptr) return;
  if (std::error_code ignored; !fs::is_regular_file(path, ignored)) return;
  const auto carry_on = [this, path, video, rate = player.spec.capture_rate] {
    document_.open(SourceSpec(path, rate), {.located = video.path});
  };
  offer("You saved work on " + qt(video.name) + " as " + qt(path.string()) + ".", {{"Carry on", carry_on}},
        "Start afresh");
}

}  // namespace posescope
