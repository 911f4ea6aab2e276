#include "widgets/picker.h"

#include <QAbstractItemView>
#include <QStandardItemModel>

#include "render/painter.h"
#include "widgets/theme.h"

namespace posescope {

Picker::Picker(const QString& purpose, bool bold) : bold_(bold) {
  setObjectName(purpose);
  setAccessibleName(purpose);
  setToolTip(purpose);
  setFocusPolicy(Qt::TabFocus);
  setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);
  connect(this, &QComboBox::currentIndexChanged, this, &QWidget::updateGeometry);
}

void Picker::add(const QString& title, const std::string& name, const QString& tip, bool enabled) {
  addItem(title, qt(name));
  setItemData(count() - 1, plain_tip(tip), Qt::ToolTipRole);
  static_cast<QStandardItemModel*>(model())->item(count() - 1)->setEnabled(enabled);
}

void Picker::select(const QString& title, const std::string& name) {
  if (findData(qt(name)) < 0) insertItem(0, title, qt(name));
  setCurrentIndex(findData(qt(name)));
}

QSize Picker::sizeHint() const { return {QFontMetrics(typeface(13, bold_)).horizontalAdvance(currentText()) + 34, 26}; }

void Picker::showPopup() {
  view()->setMinimumWidth(view()->sizeHintForColumn(0) + 32);
  QComboBox::showPopup();
}

void Picker::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(hasFocus() ? QPen(theme().accent) : QPen(Qt::NoPen));
  painter.setBrush(underMouse() && isEnabled() ? QBrush(theme().line) : QBrush());
  painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
  paint_text(painter, rect().adjusted(8, 0, -22, 0), currentText(), typeface(13, bold_), theme().text);
  if (!isEnabled()) return;
  painter.setPen(QPen(theme().muted, 1.5, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  painter.drawPolyline(QPolygonF({{-3.5, -1.5}, {0, 2}, {3.5, -1.5}}).translated(width() - 13, height() / 2.0));
}

}  // namespace posescope
