#include "widgets/transport.h"

#include <QBoxLayout>
#include <QToolButton>

#include "widgets/theme.h"
#include "widgets/view_state.h"

namespace posescope {
namespace {

QString clock_text(double seconds) {
  const auto tenths = static_cast<qint64>(seconds * 10 + 1e-3);
  return QString("%1:%2.%3")
      .arg(tenths / 600, 2, 10, QChar('0'))
      .arg(tenths / 10 % 60, 2, 10, QChar('0'))
      .arg(tenths % 10);
}

}  // namespace

Transport::Transport(Player& player)
    : play(make_action(this, "Play or pause", Qt::Key_Space, "Play or pause")),
      previous(make_action(this, "Previous frame", Qt::Key_Left, "Go back one frame")),
      next(make_action(this, "Next frame", Qt::Key_Right, "Go on one frame")),
      restart(make_action(this, "First frame", Qt::Key_Home, "Go to the start")),
      position_(new QSlider(Qt::Horizontal)),
      time_(new QLabel) {
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(0, 0, 4, 0);
  layout->setSpacing(2);
  for (QAction* action : {previous, play, next}) {
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setFocusPolicy(Qt::TabFocus);
    layout->addWidget(button);
  }
  layout->addSpacing(8);
  layout->addWidget(position_, 1);
  layout->addWidget(time_);
  position_->setObjectName("Position");
  position_->setAccessibleName("Position");
  position_->setToolTip("Drag to seek. The arrow keys step one frame");
  position_->setFocusPolicy(Qt::TabFocus);
  time_->setObjectName("muted");
  time_->setFixedSize(132, 24);  // so that a new time never lays the window out again
  time_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  previous->setShortcuts({Qt::Key_Left, Qt::Key_Comma});
  next->setShortcuts({Qt::Key_Right, Qt::Key_Period});

  connect(play, &QAction::triggered, this, [&player] { player.set_playing(!player.status().playing); });
  connect(previous, &QAction::triggered, this, [&player] { player.step(-1); });
  connect(next, &QAction::triggered, this, [&player] { player.step(1); });
  connect(restart, &QAction::triggered, this, [&player] { player.seek(0); });
  connect(position_, &QSlider::valueChanged, this, [&player](int index) { player.seek(index); });
}

void Transport::present(const SessionView& view) {
  const SourceInfo& source = view.player.source;
  const bool ready = view.player.state == PlayerStatus::State::ready,
             seekable = ready && source.kind != SourceKind::live && source.frames > 1;
  if (const std::pair look(view.player.playing && ready, theme().text); std::exchange(look_, look) != look) {
    play->setIcon(symbol_icon(look.first ? Symbol::pause : Symbol::play, look.second));
    previous->setIcon(symbol_icon(Symbol::previous, look.second));
    next->setIcon(symbol_icon(Symbol::next, look.second));
  }
  play->setEnabled(seekable || (ready && source.kind == SourceKind::live));
  for (QAction* action : {previous, next, restart}) action->setEnabled(seekable);
  position_->setEnabled(seekable);

  const Frame frame = view.frame.value_or(Frame{});
  const QSignalBlocker quiet(position_);
  position_->setMaximum(seekable ? static_cast<int>(std::min<int64_t>(source.frames - 1, INT_MAX)) : 0);
  position_->setPageStep(std::max(1, position_->maximum() / 10));
  if (!position_->isSliderDown()) position_->setValue(static_cast<int>(frame.index));
  if (!ready)
    time_->clear();
  else if (source.kind == SourceKind::pictures)
    time_->setText(QString("%1 / %2").arg(frame.index + 1).arg(source.frames));
  else if (source.kind == SourceKind::live)
    time_->setText("live  " + clock_text(frame.time));
  else
    time_->setText(clock_text(frame.time) + " / " + clock_text(static_cast<double>(source.frames) / source.fps));
}

}  // namespace posescope
