#include "widgets/common/picker.h"

#include <QAbstractItemView>
#include <QStandardItemModel>
#include <QStyledItemDelegate>

#include "render/painter.h"
#include "widgets/common/theme.h"

namespace posescope {
namespace {

constexpr int details_role = Qt::UserRole + 1;

class WithDetails final : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    QStyledItemDelegate::paint(painter, option, index);
    painter->save();
    const bool chosen = option.state.testFlag(QStyle::State_Selected);
    paint_text(*painter, option.rect.adjusted(0, 0, -10, 0), index.data(details_role).toString(), typeface(12),
               chosen ? option.palette.highlightedText().color() : theme().muted, Qt::AlignRight);
    painter->restore();
  }

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const int details = QFontMetrics(typeface(12)).horizontalAdvance(index.data(details_role).toString());
    return {QStyledItemDelegate::sizeHint(option, index).width() + details, 24};
  }
};

}  // namespace

Picker::Picker(const QString& purpose, bool bold) : bold_(bold) {
  setObjectName(purpose);
  setAccessibleName(purpose);
  setToolTip(purpose);
  setFocusPolicy(Qt::TabFocus);
  setItemDelegate(new WithDetails(this));
  setMaxVisibleItems(30);
  setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);
  connect(this, &QComboBox::currentIndexChanged, this, &QWidget::updateGeometry);
}

void Picker::add(const QString& title, const std::string& name, const QString& tip, bool enabled) {
  addItem(title, qt(name));
  setItemData(count() - 1, plain_tip(tip), Qt::ToolTipRole);
  static_cast<QStandardItemModel*>(model())->item(count() - 1)->setEnabled(enabled);
}

void Picker::set_details(const std::string& name, const QString& details, const QString& tip) {
  setItemData(findData(qt(name)), details, details_role);
  setItemData(findData(qt(name)), plain_tip(tip), Qt::ToolTipRole);
}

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
  view()->setMinimumWidth(view()->sizeHintForColumn(0) + 32);
  QComboBox::showPopup();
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
