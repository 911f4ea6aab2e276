#include "window/stage_controls.h"

#include <QApplication>
#include <QBoxLayout>
#include <QToolButton>

namespace posescope {

StageControls::StageControls(const ViewState& state, QAction* record, QWidget* window)
    : QObject(window),
      state_(state),
      record_(record),
      window_(window),
      bar_(new QFrame(window)),
      light_(new QLabel("● REC", window)) {
  bar_->setObjectName("Stage");
  light_->setObjectName("Recording");
  light_->setAccessibleName("Recording");
  auto* row = new QHBoxLayout(bar_);
  row->setContentsMargins(8, 6, 8, 6);
  row->setSpacing(4);
  row->setSizeConstraint(QLayout::SetFixedSize);
  for (QAction* action :
       {state.to_lanes, state.to_study, state.to_present, state.clean_picture, state.mirror, record}) {
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setToolButtonStyle(Qt::ToolButtonTextOnly);
    button->setFocusPolicy(Qt::NoFocus);
    row->addWidget(button);
  }
  row->insertSpacing(3, 18);
  lingering_.setSingleShot(true);
  lingering_.setInterval(2500);
  connect(&lingering_, &QTimer::timeout, this, [this] {
    if (bar_->underMouse()) lingering_.start();
    present();
  });
  for (const QAction* action : {record, state.clean_picture})
    connect(action, &QAction::toggled, this, &StageControls::present);
  connect(&state, &ViewState::workspace_changed, this, [this] {
    // The widgets under the mouse keep its moves to themselves, so only the application sees them all.
    if (state_.workspace() == Workspace::present)
      qApp->installEventFilter(this);
    else
      qApp->removeEventFilter(this);
    screen_ = state_.workspace() == Workspace::present ? keep_screen_awake() : nullptr;
    lingering_.stop();
    present();
  });
  present();
}

bool StageControls::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::MouseMove) lingering_.start();
  if (event->type() == QEvent::MouseMove || (watched == window_ && event->type() == QEvent::Resize)) present();
  return false;
}

void StageControls::present() {
  constexpr int margin = 16;
  const bool presenting = state_.workspace() == Workspace::present;
  bar_->setVisible(presenting && lingering_.isActive());
  light_->setVisible(presenting && record_->isChecked());
  light_->adjustSize();
  bar_->move((window_->width() - bar_->width()) / 2, window_->height() - bar_->height() - 3 * margin);
  // The figures are above and below the pictures, so the light keeps clear of the very top.
  light_->move(window_->width() - light_->width() - margin, state_.shows_one_lane() ? margin : window_->height() / 5);
  bar_->raise();
  light_->raise();
  window_->setCursor(presenting && !lingering_.isActive() ? Qt::BlankCursor : Qt::ArrowCursor);
}

}  // namespace posescope
