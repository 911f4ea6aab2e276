#include "widgets/common/divider.h"

#include "base/assign_if_changed.h"

namespace posescope {

Divider::Divider(Qt::Orientation orientation, const QString& name, QWidget* main)
    : QSplitter(orientation), main_(main) {
  setObjectName(name);
  setChildrenCollapsible(false);
  setHandleWidth(8);
  addWidget(main);
  connect(this, &QSplitter::splitterMoved, this, [this] {
    for (int i = 0; i < count(); ++i) {
      if (widget(i) != main_ && !widget(i)->isHidden())
        chosen[panels_.at(widget(i)).name] = 1.0 * sizes()[i] / length();
    }
  });
}

void Divider::add(int place, QWidget* panel, const QString& name, std::function<int()> usual_size) {
  panels_[panel] = {name, std::move(usual_size)};
  insertWidget(place, panel);
  arranged_.clear();
}

int Divider::room_taken_by(QWidget* panel) const {
  if (!panels_.contains(panel) || panel->isHidden()) return 0;
  const auto& [name, usual_size] = panels_.at(panel);
  if (!chosen.contains(name)) return usual_size() + handleWidth();
  return qRound(std::clamp(chosen[name].toDouble(), 0.01, 1.0) * length()) + handleWidth();
}

void Divider::arrange() {
  QList<int> wanted(count());
  int left = length();
  for (int i = 0; i < count(); ++i) {
    if (widget(i) == main_ || widget(i)->isHidden()) continue;
    wanted[i] = room_taken_by(widget(i)) - handleWidth();
    left -= wanted[i] + handleWidth();
  }
  wanted[indexOf(main_)] = main_->isHidden() ? 0 : std::max(left, 1);
  if (assign_if_changed(arranged_, wanted)) setSizes(wanted);
}

void Divider::resizeEvent(QResizeEvent* event) {
  QSplitter::resizeEvent(event);
  arranged_.clear();
  arrange();
}

}  // namespace posescope
