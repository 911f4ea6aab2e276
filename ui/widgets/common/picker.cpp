#include "widgets/common/picker.h"

#include <QMenu>
#include <QStandardItemModel>

#include "render/painter.h"
#include "widgets/common/theme.h"

namespace posescope {
namespace {

constexpr int details_role = Qt::UserRole + 1, group_role = Qt::UserRole + 2;

}  // namespace

Picker::Picker(const QString& purpose, bool bold) : bold_(bold) {
  setObjectName(purpose);
  setAccessibleName(purpose);
  setToolTip(purpose);
  setFocusPolicy(Qt::TabFocus);
  setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);
  connect(this, &QComboBox::currentIndexChanged, this, &QWidget::updateGeometry);
}

void Picker::add(const Item& item) {
  addItem(item.title, qt(item.name));
  const int index = count() - 1;
  setItemData(index, plain_tip(item.tip), Qt::ToolTipRole);
  setItemData(index, item.details, details_role);
  setItemData(index, item.group, group_role);
  static_cast<QStandardItemModel*>(model())->item(index)->setEnabled(item.enabled);
}

void Picker::add_separator() { add({.name = "?separator", .enabled = false}); }

void Picker::select(const QString& title, const std::string& name) {
  if (findData(qt(name)) < 0) insertItem(0, title, qt(name));
  setCurrentIndex(findData(qt(name)));
}

void Picker::set_label(const QString& label) {
  label_ = label;
  updateGeometry();
  update();
}

QSize Picker::sizeHint() const { return {QFontMetrics(typeface(13, bold_)).horizontalAdvance(label()) + 34, 26}; }

void Picker::showPopup() {
  if (refresh) refresh();
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  std::map<QString, QMenu*> groups{{"", menu}};
  for (int index = 0; index < count(); ++index) {
    const QString group = itemData(index, group_role).toString(), details = itemData(index, details_role).toString();
    if (!groups.contains(group)) groups[group] = menu->addMenu(menu_text(group));
    groups[group]->setToolTipsVisible(true);
    if (itemText(index).isEmpty()) {
      menu->addSeparator();
      continue;
    }
    // A menu shows what follows a tab in a column of its own.
    QAction* action = groups[group]->addAction(menu_text(itemText(index)) + (details.isEmpty() ? "" : "\t" + details));
    action->setToolTip(itemData(index, Qt::ToolTipRole).toString());
    action->setEnabled(model()->flags(model()->index(index, 0)).testFlag(Qt::ItemIsEnabled));
    action->setCheckable(index == currentIndex());
    action->setChecked(true);
    // The items may change while the menu is open, so the chosen one is found again by its name.
    const auto choose = [this, name = itemData(index)] {
      setCurrentIndex(findData(name));
      if (currentIndex() >= 0) emit activated(currentIndex());
    };
    connect(action, &QAction::triggered, this, choose, Qt::QueuedConnection);
  }
  menu->popup(mapToGlobal(rect().bottomLeft()));
}

void Picker::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(hasFocus() ? QPen(theme().accent) : QPen(Qt::NoPen));
  painter.setBrush(underMouse() && isEnabled() ? QBrush(theme().line) : QBrush());
  painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
  // A narrow picker shows its purpose rather than the stump of its label.
  const bool only_purpose = width() < sizeHint().width() && label().startsWith(objectName());
  paint_text(painter, rect().adjusted(8, 0, -22, 0), only_purpose ? objectName() : label(), typeface(13, bold_),
             theme().text);
  if (!isEnabled()) return;
  painter.setPen(QPen(theme().muted, 1.5, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  painter.drawPolyline(QPolygonF({{-3.5, -1.5}, {0, 2}, {3.5, -1.5}}).translated(width() - 13, height() / 2.0));
}

}  // namespace posescope
