#include <QAction>
#include <QToolButton>

#include "render/painter.h"
#include "widgets/common/theme.h"
#include "widgets/lanes/latency_panels.h"

namespace posescope {
namespace {

struct Column {
  const char* heading;
  double width;
  bool is_extra = false;
};
constexpr std::array<Column, 7> columns{{{"p50", 44},
                                         {"p95", 44},
                                         {"p99", 44, true},
                                         {"speed-up", 66},
                                         {"shown", 48},
                                         {"dropped", 58, true},
                                         {"to paint", 58, true}}};

struct Stage {
  const char* name;
  double Timing::*ms;
  QRgb colour;  // A stage has the same colour in every lane.
};
// The search comes last, so that the lanes' own work starts from one line.
constexpr std::array<Stage, 6> stages{{{"crop", &Timing::crop, 0xa5b4cb},
                                       {"network", &Timing::network, 0x4f7df9},
                                       {"decode", &Timing::decode, 0x7dd3fc},
                                       {"hands", &Timing::hands, 0xf59e5b},
                                       {"face", &Timing::face, 0x84cc6a},
                                       {"search", &Timing::search, 0x64748b}}};

}  // namespace

LatencyTable::LatencyTable(QAction* more) : more_(more) {
  setAccessibleName("Latency figures");
  setMinimumWidth(320);
  auto* button = new QToolButton(this);
  button->setObjectName("More");
  button->setDefaultAction(more);
  button->setFocusPolicy(Qt::TabFocus);
  button->move(54, 5);
  more->setIconText("More");
}

void LatencyTable::present(const std::vector<LaneView>& lanes, const std::vector<double>& paint_delays_ms) {
  rows_.clear();
  QString tip =
      "p50, p95, p99: a whole frame, in ms, over the last 10 s.\nSpeed-up: the first lane's mean frame over this "
      "one's.\nShown: frames a second, which lanes in step share. To paint: from capture to the screen, in ms.";
  for (const LaneView& lane : lanes) {
    const Percentiles p = percentiles(lane.latency.frames());
    const double rate = lane.latency.frames_per_second();
    const bool comparable = &lane != lanes.data() && has_real_speed(lanes[0].info) && has_real_speed(lane.info);
    const QString faster = comparable ? qt(speed_up(lanes[0].latency.frames(), lane.latency.frames())) : "–";
    const Row& row =
        rows_.emplace_back(Row{lane_title(lane.spec) + (lane.info.caveat.empty() ? "" : " *"),
                               {milliseconds(p.p50), milliseconds(p.p95), milliseconds(p.p99), faster, rate_text(rate),
                                QString::number(lane.latency.dropped), milliseconds(paint_delays_ms[rows_.size()])},
                               lane.latency.mean_frame()});
    tip += "\n" + row.title + ": speed-up " + faster + ", to paint " + row.stats[6] + ", one pass " +
           milliseconds(lane.latency.network().p50) + ",";
    for (const Stage& stage : stages) {
      if (row.stages.*stage.ms > 0) tip += QString(" %1 %2").arg(stage.name, milliseconds(row.stages.*stage.ms));
    }
  }
  footnote_.clear();
  for (const LaneView& lane : lanes) {
    if (!lane.info.caveat.empty() && !footnote_.contains(qt(lane.info.caveat)))
      footnote_ += "* " + qt(lane.info.caveat) + "  ";
  }
  setToolTip(plain_tip(tip));
  setAccessibleDescription(tip);
  update();
}

void LatencyTable::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  const QRectF room = paint_panel(painter, rect(), "Lanes");
  double stats_width = 0, longest = 1e-9;
  const auto shows = [&](const Column& column) { return !column.is_extra || more_->isChecked(); };
  for (const Column& column : columns) stats_width += shows(column) ? column.width : 0;
  double widest_title = 100;
  for (const Row& row : rows_) {
    longest = std::max(longest, row.stages.total);
    widest_title = std::max(widest_title, QFontMetricsF(typeface(12, true)).horizontalAdvance(row.title) + 2);
  }
  // Where there is no room for the bars beside the figures, they go under them.
  const double count = static_cast<double>(std::max<size_t>(rows_.size(), 1));
  const bool beside = room.width() - widest_title - stats_width > 110,
             under = !beside && room.height() - 34 > 44 * count;
  const bool with_bars = beside || under;
  const double title_width = beside ? widest_title : room.width() - stats_width;
  const double bars_left = room.left() + (beside ? title_width + stats_width + 20 : 0);
  const auto paint_stats = [&](double top, double height, const QStringList& texts, const QFont& font,
                               const QColor& colour) {
    double x = room.left() + title_width;
    for (int i = 0; const Column& column : columns) {
      const QString& text = texts[i++];
      if (!shows(column)) continue;
      paint_text(painter, {x, top, column.width, height}, text, font, colour, Qt::AlignRight);
      x += column.width;
    }
  };

  QStringList headings;
  for (const Column& column : columns) headings << column.heading;
  paint_stats(6, 24, headings, typeface(11), theme().muted);
  if (beside)
    paint_text(painter, {bars_left, 6, room.right() - bars_left, 24}, "ms per frame", typeface(11), theme().muted);
  const double pitch =
                   under ? std::min(54.0, (room.height() - 34) / count) : std::min(34.0, (room.height() - 16) / count),
               line = under ? 26 : pitch;
  for (size_t i = 0; i < rows_.size(); ++i) {
    const Row& row = rows_[i];
    const double top = room.top() + pitch * static_cast<double>(i), middle = under ? top + line + 7 : top + line / 2;
    painter.fillRect(QRectF(room.left(), std::round(top), room.width(), 1), theme().line);
    paint_text(painter, {room.left(), top, title_width, line}, row.title, typeface(12, true), theme().lanes[i]);
    paint_stats(top, line, row.stats, typeface(13), theme().text);
    if (!with_bars) continue;
    double x = bars_left;
    for (const Stage& stage : stages) {
      const double length = (room.right() - bars_left - 38) * (row.stages.*stage.ms) / longest;
      painter.fillRect(QRectF(x, middle - 6, std::max(length - 1, std::min(length, 1.0)), 12), QColor(stage.colour));
      x += length;
    }
    if (row.stages.total > 0)
      paint_text(painter, {x + 5, middle - 10, 40, 20}, milliseconds(row.stages.total), typeface(12), theme().text);
  }

  QRectF legend(room.left(), room.bottom() - 14, room.width(), 16);
  for (auto stage = stages.rbegin(); with_bars && stage != stages.rend(); ++stage) {
    if (std::ranges::none_of(rows_, [&](const Row& row) { return row.stages.*stage->ms > 0; })) continue;
    paint_text(painter, legend, stage->name, typeface(10), theme().muted, Qt::AlignRight);
    legend.setRight(legend.right() - painter.fontMetrics().horizontalAdvance(stage->name) - 22);
    painter.fillRect(QRectF(legend.right() + 10, legend.top() + 4, 8, 8), QColor(stage->colour));
  }
  if (under) legend = QRectF(room.left(), legend.top() - 17, room.width(), 16);
  paint_text(painter, legend, footnote_, typeface(11), theme().doubtful);
}

}  // namespace posescope
