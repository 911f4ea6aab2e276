#include "widgets/timeline/transport.h"

#include <QBoxLayout>
#include <QMenu>

#include "base/assign_if_changed.h"
#include "render/curves.h"
#include "widgets/common/theme.h"

namespace posescope {
namespace {

constexpr std::array speeds{0.1, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0};

QString speed_text(double speed) { return QString("%1×").arg(speed); }

double next_speed(double speed, int places) {
  const auto place = std::ranges::lower_bound(speeds, speed) - speeds.begin();
  return speeds.at(std::clamp<int64_t>(place + places, 0, std::ssize(speeds) - 1));
}

QString position_text(const SessionView& view, const Document& document) {
  const SourceInfo& source = view.player.source;
  const Frame& now = document.now();
  if (source.kind == SourceKind::pictures) return QString("%1 / %2").arg(now.index + 1).arg(source.frames);
  return QString("%1 / %2\nframe %3").arg(clock_text(now.time), clock_text(document.tracks().length())).arg(now.index);
}

}  // namespace

Transport::Transport(Player& player, Document& document, ViewState& state)
    : play(make_action(this, "Play or pause", Qt::Key_Space, "Play or pause")),
      previous(make_action(this, "Previous frame", Qt::Key_Left, "Go back one frame")),
      next(make_action(this, "Next frame", Qt::Key_Right, "Go on one frame")),
      restart(make_action(this, "First frame", Qt::Key_Home, "Go to the start of the range")),
      to_end(make_action(this, "Last frame", Qt::Key_End, "Go to the end of the range")),
      mark_in(make_action(this, "In", Qt::Key_I, "Start the range here: for playing, the table and exports")),
      mark_out(make_action(this, "Out", Qt::Key_O, "End the range here: for playing, the table and exports")),
      clear_range(make_action(this, "Whole clip", Qt::Key_X, "Clear the in and out points")),
      loop(make_action(this, "Loop", Qt::Key_R, "Play the range again and again", true)),
      slower(make_action(this, "Slower", Qt::Key_BracketLeft, "Play slower, down to a tenth")),
      faster(make_action(this, "Faster", Qt::Key_BracketRight, "Play faster, up to double")),
      worst_frame(make_action(this, "Worst frame", Qt::Key_D,
                              "Open the frame on which the lanes differ most, and then the next worst")),
      timeline(new Timeline(player, document, state)),
      player_(player),
      document_(document),
      state_(state),
      speed_(new QToolButton),
      time_(new QLabel) {
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(2);
  const auto add_buttons = [&](std::initializer_list<QAction*> actions) {
    for (QAction* action : actions) {
      auto* button = new QToolButton;
      button->setDefaultAction(action);
      button->setFocusPolicy(Qt::TabFocus);
      button->hide();  // All at once would widen a small window as it opens.
      layout->addWidget(button);
      buttons_.push_back(button);
    }
  };
  add_buttons({previous, play, next});
  layout->addWidget(time_);
  layout->addWidget(timeline, 1);
  layout->addStretch();
  layout->addSpacing(4);
  clear_range->setIconText("All");
  add_buttons({worst_frame, mark_in, mark_out, clear_range, loop});
  layout->addWidget(speed_);

  time_->setObjectName("Time");
  time_->setFixedSize(146, 40);  // With a fixed size, a new time never lays the window out again.
  time_->setAlignment(Qt::AlignCenter);
  speed_->setObjectName("Speed");
  speed_->setAccessibleName("Speed");
  speed_->setToolTip("The speed of playing ([ and ])");
  speed_->setFixedWidth(58);
  speed_->setFocusPolicy(Qt::TabFocus);
  speed_->setPopupMode(QToolButton::InstantPopup);
  speed_->setMenu(new QMenu(this));
  for (const double speed : speeds)
    speed_->menu()->addAction(speed_text(speed), this,
                              [this, speed] { change_mode([&](PlayMode& mode) { mode.speed = speed; }); });
  previous->setShortcuts({Qt::Key_Left, Qt::Key_Comma});
  next->setShortcuts({Qt::Key_Right, Qt::Key_Period});
  connect_actions();
}

void Transport::change_mode(const std::function<void(PlayMode&)>& change) {
  PlayMode mode = player_.status().mode;
  change(mode);
  player_.set_mode(mode);
}

void Transport::connect_actions() {
  const auto on = [&](QAction* action, const std::function<void()>& job) {
    connect(action, &QAction::triggered, this, job);
  };
  const auto on_mode = [&](QAction* action, const std::function<void(PlayMode&)>& change) {
    on(action, [this, change] { change_mode(change); });
  };
  on(play, [this] { player_.set_playing(!player_.status().playing); });
  on(previous, [this] { player_.skip(-1); });
  on(next, [this] { player_.skip(1); });
  on(restart, [this] { player_.seek(player_.status().mode.first); });
  on(to_end, [this] {
    player_.set_playing(false);
    player_.seek(player_.status().mode.last);
  });
  on_mode(mark_in, [this](PlayMode& mode) {
    mode.first = player_.position();
    if (mode.last < mode.first) mode.last = INT64_MAX;
  });
  on_mode(mark_out, [this](PlayMode& mode) {
    mode.last = player_.position();
    if (mode.last < mode.first) mode.first = 0;
  });
  on_mode(clear_range, [](PlayMode& mode) { mode = {.loops = mode.loops, .speed = mode.speed}; });
  on_mode(loop, [](PlayMode& mode) { mode.loops = !mode.loops; });
  on_mode(slower, [](PlayMode& mode) { mode.speed = next_speed(mode.speed, -1); });
  on_mode(faster, [](PlayMode& mode) { mode.speed = next_speed(mode.speed, 1); });
}

void Transport::present(const SessionView& view) {
  const SourceInfo& source = view.player.source;
  const PlayMode& mode = view.player.mode;
  const bool ready = view.player.state == PlayerStatus::State::ready,
             seekable = ready && source.kind != SourceKind::live && source.frames != 1,
             live = ready && source.kind == SourceKind::live, video = seekable && source.kind == SourceKind::video;
  const std::pair style(view.player.playing && ready, theme().text);
  if (assign_if_changed(style_, style)) {
    play->setIcon(symbol_icon(style.first ? Symbol::pause : Symbol::play, style.second));
    previous->setIcon(symbol_icon(Symbol::previous, style.second));
    next->setIcon(symbol_icon(Symbol::next, style.second));
  }
  play->setVisible(!ready || seekable || source.kind == SourceKind::live);
  play->setEnabled(seekable || live);
  // While a source opens, its controls keep their place, so that the window doesn't jump.
  const bool can_seek = ready ? seekable : !view.player.spec.is_camera_or_stream();
  for (QAction* action : {previous, next, restart, to_end, loop, slower, faster}) {
    action->setVisible(can_seek);
    action->setEnabled(seekable);
  }
  for (QAction* action : {mark_in, mark_out, clear_range}) action->setVisible(video);
  clear_range->setEnabled(mode.first > 0 || mode.last < INT64_MAX);
  worst_frame->setVisible(compares(view) && (can_seek || live));
  worst_frame->setEnabled(!view.worst_frames().empty());
  for (QToolButton* button : buttons_) {
    // A range is set in Study, and can be cleared anywhere.
    const QAction* action = button->defaultAction();
    const bool of_study = action == mark_in || action == mark_out || (action == clear_range && !action->isEnabled());
    button->setVisible(action->isVisible() && (!of_study || state_.workspace() == Workspace::study));
  }
  loop->setChecked(mode.loops);
  speed_->setVisible(can_seek);
  speed_->setEnabled(seekable);
  timeline->setVisible(can_seek || live);
  timeline->setEnabled(seekable || live);
  time_->setVisible(!live);
  speed_->setText(speed_text(mode.speed));
  timeline->present(view.player);
  time_->setText(ready ? position_text(view, document_) : "");
}

}  // namespace posescope
