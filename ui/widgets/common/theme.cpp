#include "widgets/common/theme.h"

#include <QApplication>
#include <QPainterPath>
#include <QStyle>
#include <QWidget>

#include "render/painter.h"

namespace posescope {
namespace {

const Theme dark_theme{0x0d1017,
                       0x161b26,
                       0x07090d,
                       0x272e3d,
                       0xe8ecf4,
                       0x8f9ab0,
                       0x7c9cff,
                       0x4ade80,
                       0xfbbf24,
                       0xfb7185,
                       {lane_colour(0), lane_colour(1), lane_colour(2), lane_colour(3)}};
const Theme light_theme{0xeef1f6,
                        0xffffff,
                        0xdfe4ec,
                        0xd3d9e4,
                        0x151a24,
                        0x5b667a,
                        0x3456d1,
                        0x15803d,
                        0xa85a07,
                        0xc81e42,
                        {0x0d8f83, 0x2f62d9, 0x578a0a, 0x3d4757}};
const Theme* current = &dark_theme;

constexpr const char* style_sheet = R"(
  QWidget { font-family: "%7"; font-size: 13px; }
  QMenuBar, QToolBar, QStatusBar { background: %1; border: none; }
  QMenuBar::item { padding: 4px 10px; background: transparent; }
  QMenuBar::item:selected, QMenu::item:selected { background: %3; }
  QMenu { background: %2; border: 1px solid %3; padding: 4px; }
  QMenu::item { padding: 5px 22px 5px 12px; }
  QMenu::item:disabled, QToolButton:disabled, QStatusBar, #muted, #Time { color: %5; }
  QSplitter::handle { background: transparent; image: none; }
  QSplitter::handle:hover { background: %3; }
  QToolBar { spacing: 2px; padding: 4px 8px; }
  QToolBar::separator { background: %3; width: 1px; margin: 6px; }
  QToolButton { border: 1px solid transparent; border-radius: 6px; padding: 4px 5px; }
  QFileDialog QToolButton { padding: 1px; background: %5; }
  QToolButton:hover { background: %3; }
  QToolButton#Advice, QToolButton#More, QToolButton#Back { color: %6; font-size: 12px; }
  QLabel#Recording { background: #e11d48; color: white; font-weight: 600; border-radius: 12px; padding: 4px 12px; }
  QPushButton { padding: 5px 14px; }
  QFrame#Workspaces { background: %2; border: 1px solid %3; border-radius: 8px; }
  #Workspaces QToolButton { padding: 3px 10px; }
  #Workspaces QToolButton:checked { background: %6; border-color: %6; color: %1; }
  QFrame#Offer, QFrame#Stage { background: %2; border: 1px solid %3; border-radius: 8px; }
  QToolButton:checked { background: %2; border-color: %3; color: %6; }
  QToolButton:focus { border-color: %6; }
  QToolButton::menu-indicator { image: none; }
  QStatusBar::item { border: none; }
  QToolTip { background: %2; color: %4; border: 1px solid %3; padding: 4px; }
  QSlider::groove:horizontal { height: 4px; background: %3; border-radius: 2px; }
  QSlider::sub-page:horizontal { background: %6; border-radius: 2px; }
  QSlider::sub-page:horizontal:disabled, QSlider::handle:horizontal:disabled { background: %3; }
  QSlider::handle:horizontal { background: %4; width: 12px; margin: -4px 0; border-radius: 6px; }
  QSlider::handle:horizontal:focus { background: %6; }
  QTreeWidget { background: %2; border: none; border-radius: 8px; padding: 6px; font-size: 12px; }
  QTreeWidget::item { padding: 2px 4px; }
  QScrollBar { background: transparent; width: 8px; height: 8px; }
  QScrollBar::handle { background: %3; border-radius: 4px; min-height: 24px; min-width: 8px; }
  QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
  QScrollBar::add-page, QScrollBar::sub-page { background: none; }
  QHeaderView::section { background: %2; color: %5; border: none; border-bottom: 1px solid %3; padding: 4px; }
)";

}  // namespace

const Theme& theme() { return *current; }

void apply_theme(bool dark) {
  current = dark ? &dark_theme : &light_theme;
  const Theme& t = theme();
  [[maybe_unused]] static const QStyle* style = QApplication::setStyle("Fusion");
  QPalette palette(t.text, t.panel, t.line, t.line, t.line, t.text, t.text, t.panel, t.window);
  palette.setColor(QPalette::Highlight, t.accent);
  palette.setColor(QPalette::HighlightedText, t.window);
  palette.setColor(QPalette::Disabled, QPalette::Text, t.muted);
  QApplication::setPalette(palette);
  QApplication::setFont(typeface(13));
  qApp->setStyleSheet(QString(style_sheet)
                          .arg(t.window.name(), t.panel.name(), t.line.name(), t.text.name(), t.muted.name(),
                               t.accent.name(), typeface(13).family()));
}

QIcon symbol_icon(Symbol symbol, const QColor& colour) {
  QPixmap pixmap(64, 64);
  pixmap.fill(Qt::transparent);
  QPainter painter(&pixmap);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setBrush(colour);
  painter.setPen(QPen(colour, 7, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
  if (symbol == Symbol::previous) painter.setTransform({-1, 0, 0, 1, 64, 0});
  switch (symbol) {
    case Symbol::play: painter.drawPolygon(QPolygon({{18, 12}, {52, 32}, {18, 52}})); break;
    case Symbol::pause: painter.drawRects(QList<QRect>{{17, 13, 6, 38}, {41, 13, 6, 38}}); break;
    case Symbol::previous:
    case Symbol::next:
      painter.drawPolygon(QPolygon({{16, 19}, {36, 32}, {16, 45}}));
      painter.drawLine(48, 18, 48, 46);
      break;
    case Symbol::close: painter.drawLines(QList<QLine>{{19, 19, 45, 45}, {19, 45, 45, 19}}); break;
    case Symbol::forward: painter.drawPolyline(QPolygon({{38, 17}, {23, 32}, {38, 47}})); break;
    case Symbol::record: painter.drawEllipse(QPoint(32, 32), 15, 15); break;
  }
  return pixmap;
}

QRectF paint_panel(QPainter& painter, const QRectF& area, const QString& heading, const QString& note) {
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(theme().panel);
  painter.drawRoundedRect(area, 8, 8);
  const QRectF line(area.left() + 12, area.top() + 6, area.width() - 24, 24);
  paint_text(painter, line, heading, typeface(12, true), theme().text);
  paint_text(painter, line.adjusted(painter.fontMetrics().horizontalAdvance(heading) + 8, 0, 0, 0), note, typeface(11),
             theme().muted);
  return area.adjusted(12, 34, -12, -8);
}

QPixmap blank_backdrop(const QWidget& widget) {
  QPixmap backdrop(widget.size() * widget.devicePixelRatio());
  backdrop.setDevicePixelRatio(widget.devicePixelRatio());
  backdrop.fill(theme().window);
  return backdrop;
}

QString short_joint_name(const std::string& joint) {
  return qt(joint).replace("left", "L").replace("right", "R").replace('_', ' ').replace("foot index", "toe");
}

QString backend_title(const std::string& name) {
  const auto found = std::ranges::find(all_backends(), name, &Backend::name);
  return qt(found != all_backends().end() ? found->title : name);
}

QString lane_title(const LaneSpec& lane) { return qt(model_title(lane.model)) + " · " + backend_title(lane.backend); }

double round_above(double value) {
  const double decade = std::pow(10, std::floor(std::log10(value)));
  for (const double interval : {1, 2, 4, 6}) {
    if (interval * decade >= value) return interval * decade;
  }
  return 10 * decade;
}

QString milliseconds(double ms) {
  if (!(ms > 0)) return "–";
  return QString::number(ms, 'f', ms < 99.95 ? 1 : 0);
}

QString rate_text(double rate) {
  if (!(rate > 0)) return "–";
  return QString::number(rate, 'f', rate < 9.95 ? 1 : 0);
}

QString menu_text(QString text) { return text.replace('&', "&&").replace('\t', ' '); }

QString plain_tip(const QString& text) {
  return text.isEmpty() ? text : "<p>" + text.toHtmlEscaped().replace('\n', "<br>") + "</p>";
}

}  // namespace posescope
