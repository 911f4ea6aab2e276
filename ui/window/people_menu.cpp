#include "window/people_menu.h"

#include "render/curves.h"
#include "window/message_box.h"

namespace posescope {
namespace {

constexpr int longest_name = 60;

int64_t frames_together(std::span<const Sample> one, std::span<const Sample> other) {
  return std::ranges::count_if(
      one, [&](const Sample& sample) { return std::ranges::binary_search(other, sample.frame, {}, &Sample::frame); });
}

}  // namespace

PeopleMenu::PeopleMenu(Document& document, ViewState& state, QWidget* parent)
    : QMenu("P&eople", parent),
      document_(document),
      state_(state),
      name_(make_action(this, "Name…", Qt::Key_N, "Give the selected person a name")),
      merge_(make_action(this, "Merge…", Qt::Key_U, "Say that two ids are one person")),
      exchange_(make_action(this, "Exchange from here…", Qt::Key_W, "Exchange two ids, from this frame to the end")),
      remove_(make_action(this, "Delete", Qt::Key_Delete, "Leave the selected person out of the whole clip")),
      hide_(make_action(this, "Mark the joint unseen", QKeySequence("Shift+U"),
                        "Leave out the joint that is followed, from In to Out or else in this frame")),
      sides_(make_action(this, "Exchange left and right", QKeySequence("Shift+W"),
                         "Exchange the person's sides, from In to Out or else in this frame")),
      undo_(make_action(this, "Undo", QKeySequence("Ctrl+Z"), "Take the last correction back")),
      redo_(make_action(this, "Redo", QKeySequence("Ctrl+Shift+Z"), "Make that correction again")) {
  setToolTipsVisible(true);
  remove_->setShortcuts({Qt::Key_Delete, Qt::Key_Backspace});
  addAction(state.next_person);
  addSeparator();
  addActions({name_, merge_, exchange_, remove_});
  addSeparator();
  addActions({hide_, sides_});
  addSeparator();
  addActions({undo_, redo_});
  const auto act_on_subject = [this](QAction* action, void (PeopleMenu::*act)(int)) {
    connect(action, &QAction::triggered, this, [this, act] {
      if (const std::optional<int> id = subject()) (this->*act)(*id);
    });
  };
  act_on_subject(name_, &PeopleMenu::name);
  act_on_subject(merge_, &PeopleMenu::merge);
  act_on_subject(exchange_, &PeopleMenu::exchange);
  act_on_subject(remove_, &PeopleMenu::remove);
  act_on_subject(hide_, &PeopleMenu::hide_joint);
  act_on_subject(sides_, &PeopleMenu::exchange_sides);
  connect(undo_, &QAction::triggered, &document, &Document::undo);
  connect(redo_, &QAction::triggered, &document, &Document::redo);
  connect(&document, &Document::changed, this, &PeopleMenu::present);
  connect(&state, &ViewState::changed, this, &PeopleMenu::present);
  present();
}

std::optional<int> PeopleMenu::subject() const {
  const std::optional<int> id = document_.person();
  const bool is_clear = id == state_.overlay().selected || document_.tracks().motion().size() == 1;
  return document_.is_shown() && is_clear ? id : std::nullopt;
}

QString PeopleMenu::title(int id) const { return qt(title_of(id, document_.tracks().names())); }

void PeopleMenu::present() {
  const bool chosen = subject().has_value();
  for (QAction* action : {name_, merge_, exchange_, remove_, hide_, sides_, undo_, redo_})
    action->setVisible(document_.is_shown());
  name_->setEnabled(chosen);
  sides_->setEnabled(chosen);
  hide_->setEnabled(chosen && !state_.overlay().trail.empty());
  remove_->setEnabled(chosen && subject() == state_.overlay().selected);
  for (QAction* action : {merge_, exchange_}) action->setEnabled(chosen && document_.tracks().motion().size() > 1);
  undo_->setEnabled(!document_.tracks().corrections().empty());
  redo_->setEnabled(document_.tracks().can_redo());
}

void PeopleMenu::name(int id) {
  QInputDialog dialog(parentWidget());
  dialog.setTextValue(document_.tracks().names().contains(id) ? title(id) : "");
  if (ask(dialog, "Name", QString("The name of #%1:").arg(id)))
    document_.correct({.kind = Correction::Kind::name,
                       .id = id,
                       .name = dialog.textValue().simplified().left(longest_name).toStdString()});
}

std::optional<int> PeopleMenu::ask_for_other(int subject, const QString& heading, const QString& question) {
  const Motion& motion = document_.tracks().motion();
  const double now = document_.now().time;
  std::vector<std::pair<double, int>> others;
  for (const auto& [id, samples] : motion) {
    if (id != subject) others.emplace_back(std::max({0.0, samples.front().time - now, now - samples.back().time}), id);
  }
  std::ranges::sort(others);
  QStringList lines;
  for (const auto& [distance, id] : others) {
    const std::vector<Sample>& samples = motion.at(id);
    const int64_t together = frames_together(samples, motion.at(subject));
    lines << QString("#%1 ").arg(id) + (document_.tracks().names().contains(id) ? title(id) + " " : "") + "· " +
                 clock_text(samples.front().time, 1) + " to " + clock_text(samples.back().time, 1) +
                 (together > 0 ? QString(" · both are in %1 frames").arg(together) : "");
  }
  QInputDialog dialog(parentWidget());
  dialog.setComboBoxItems(lines);
  dialog.setOption(QInputDialog::UseListViewForComboBoxItems);
  if (!ask(dialog, heading, question)) return std::nullopt;
  return others.at(lines.indexOf(dialog.textValue())).second;
}

void PeopleMenu::merge(int id) {
  const std::optional<int> other =
      ask_for_other(id, "Merge", QString("Who else is %1? Where a frame has both, %1 stays.").arg(title(id)));
  if (other) document_.correct({Correction::Kind::merge, *other, id});
}

void PeopleMenu::exchange(int id) {
  const int64_t frame = document_.now().index;
  const std::optional<int> other =
      ask_for_other(id, "Exchange", QString("From frame %1 on, exchange %2 with:").arg(frame).arg(title(id)));
  if (other) document_.correct({Correction::Kind::exchange, id, other, frame});
}

void PeopleMenu::remove(int id) { document_.correct({Correction::Kind::remove, id}); }

void PeopleMenu::correct_frames(Correction correction, const QString& what) {
  const bool has_range = document_.range() != FrameRange();
  correction.frame = has_range ? document_.range().first : document_.now().index;
  correction.last_frame = has_range ? document_.range().last : correction.frame;
  document_.correct(correction);
  emit said(what + (has_range ? " from In to Out" : QString(" in frame %1").arg(correction.frame)));
}

void PeopleMenu::hide_joint(int id) {
  const std::string joint = state_.overlay().trail;
  correct_frames({.kind = Correction::Kind::hide, .id = id, .name = joint}, "The " + in_words(joint) + " is unseen");
}

void PeopleMenu::exchange_sides(int id) {
  correct_frames({Correction::Kind::exchange_sides, id}, "Left and right are exchanged");
}

}  // namespace posescope
