#pragma once

#include <QColor>
#include <QIcon>
#include <array>

#include "live/session.h"
#include "render/painter.h"

class QPainter;
class QWidget;

namespace posescope {

struct Theme {
  QColor window, panel, stage, line, text, muted, accent, good, doubtful, bad;
  std::array<QColor, most_lanes> lanes;
};

const Theme& theme();
void apply_theme(bool dark);

enum class Symbol { play, pause, previous, next, close, forward, record };
QIcon symbol_icon(Symbol symbol, const QColor& colour);

/// Paints a rounded panel with a small heading. Returns the room inside.
QRectF paint_panel(QPainter& painter, const QRectF& area, const QString& heading, const QString& note = {});

/// Returns a pixmap as large and as sharp as the widget, in the window's colour.
QPixmap blank_backdrop(const QWidget& widget);

/// Returns "L knee" for "left_knee".
QString short_joint_name(const std::string& joint);
QString backend_title(const std::string& name);
QString lane_title(const LaneSpec& lane);

/// Returns the next of 1, 2, 4, 6, 10, 20…, whose halves are round too.
double round_above(double value);

/// Writes milliseconds with about three significant digits, and a dash for zero.
QString milliseconds(double ms);

/// Writes frames a second with two significant digits or more, and a dash for zero.
QString rate_text(double rate);

/// Returns a text that a menu shows as it is. There "&" would mark a shortcut, and a tab a column.
QString menu_text(QString text);

/// Returns a tooltip that shows `text` as it is, even if it looks like markup.
QString plain_tip(const QString& text);

}  // namespace posescope
