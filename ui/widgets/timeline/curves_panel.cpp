#include "widgets/timeline/curves_panel.h"

#include <QMouseEvent>

#include "base/assign_if_changed.h"
#include "render/curve_table.h"
#include "widgets/common/theme.h"

namespace posescope {
namespace {

constexpr double table_width = 460, table_height = 152, note_height = 20;
constexpr double live_seconds = 10, shortest_period = 0.2;

ChartColours chart_colours() { return {theme().panel, theme().line, theme().text, theme().muted, theme().accent}; }

}  // namespace

CurvesPanel::CurvesPanel(Player& player, Document& document, ViewState& state)
    : next_chart(make_action(this, "Next curve", Qt::Key_K, "Chart the next joint's angle")),
      zoom(make_action(this, "Zoom the curves", Qt::Key_Z, "Chart the range or the moment, or the whole clip again")),
      player_(player),
      document_(document),
      state_(state),
      controls_(new CurveControls(document, state, this)) {
  setAccessibleName("Angles over time");
  setToolTip("Click to seek, and scroll to zoom; with Shift, to pan. A row of the table chooses the joint");
  connect(&state, &ViewState::changed, this, &CurvesPanel::outdate);
  connect(&document, &Document::changed, this, &CurvesPanel::outdate);
  connect(next_chart, &QAction::triggered, this, [this] {
    state_.choose_chart((chart() + (isVisible() ? 1 : 0)) % measurements().charts.size());
    state_.set_workspace(Workspace::study);
  });
  connect(zoom, &QAction::triggered, this, [this] {
    const Period range = document_.period();
    const double now = document_.now().time, reach = document_.tracks().length() / 8;
    if (zoomed_)
      show_period({});
    else if (range != Period())
      show_period(range);
    else
      show_period({now - reach, now + reach});
  });
}

void CurvesPanel::outdate() {
  measurements_.reset();
  place_controls();
  backdrop_ = {};
  update();
}

void CurvesPanel::present(const PlayerStatus& player) {
  if (assign_if_changed(source_number_, player.source_number)) zoomed_.reset();
  if (assign_if_changed(mode_, player.mode)) outdate();
  kind_ = player.source.kind;
  const Frame& now = document_.now();
  if (!assign_if_changed(shown_frame_, now.index)) return;
  if (kind_ == SourceKind::live) return outdate();
  if (zoomed_ && !scrub_ && (now.time < zoomed_->start || now.time > zoomed_->end)) {
    const double width = zoomed_->end - zoomed_->start, start = now.time - width / 20;
    show_period({start, start + width});
  }
  update();
}

const Measurements& CurvesPanel::measurements() {
  if (measurements_) return *measurements_;
  const TrackTable& tracks = document_.tracks();
  const Period range = document_.period();
  const std::optional<int> id = document_.person();
  return measurements_.emplace(id ? tracks.motion().at(*id) : std::span<const Sample>(), range,
                               id ? tracks.range_of_motion(*id, range) : RangeOfMotion(), tracks.ruler(),
                               state_.overlay());
}

Period CurvesPanel::period() const {
  const double end = std::max(document_.now().time, live_seconds);
  if (kind_ == SourceKind::live) return {end - live_seconds, end};
  return zoomed_.value_or(Period{0, document_.tracks().length()});
}

void CurvesPanel::show_period(Period period) {
  const double length = document_.tracks().length(),
               width = std::max(std::min(period.end, 1e9) - period.start, shortest_period);
  if (std::isinf(period.end) && period.start > 0) return show_period({period.start, length});
  const double start = std::clamp(period.start, 0.0, std::max(0.0, length - width));
  zoomed_ = width < length ? std::optional(Period{start, start + width}) : std::nullopt;
  backdrop_ = {};
  update();
}

QRectF CurvesPanel::table_area() const {
  if (wide()) return {width() - table_width - 8, 8, table_width, height() - 16.0};
  return {8, height() - note_height - table_height - 6, width() - 16.0, table_height};
}

bool CurvesPanel::has_two_heading_rows() const { return (wide() ? table_area().left() : width()) < 740; }

QRectF CurvesPanel::chart_area() const {
  return {QPointF(6, has_two_heading_rows() ? 58 : 30),
          wide() ? QPointF(table_area().left() - 16, height() - note_height - 2)
                 : QPointF(width() - 8, table_area().top() - 8)};
}

void CurvesPanel::place_controls() {
  controls_->move(has_two_heading_rows() ? QPoint(4, 30)
                                         : QPoint(qRound(chart_area().right()) - controls_->width(), 4));
}

double CurvesPanel::time_at(double x) const {
  const Period shown = period();
  return shown.start + (shown.end - shown.start) * std::clamp((x - plot().left()) / plot().width(), 0.0, 1.0);
}

QString CurvesPanel::heading_note() {
  if (kind_ == SourceKind::pictures) return "Curves need a video";
  // The count of what was analysed would read as that of the whole clip.
  if (const std::string& fault = document_.status().fault; !fault.empty()) return "The analysis stopped: " + qt(fault);
  const std::optional<int> id = document_.person();
  if (!id) return document_.busy() ? "Analysing…" : "Nobody is seen";
  return qt(title_of(*id, document_.tracks().names())) + " · " + measurements().counts;
}

void CurvesPanel::paint_backdrop() {
  backdrop_ = blank_backdrop(*this);
  QPainter painter(&backdrop_);
  const QString note = heading_note();
  paint_panel(painter, rect(), {});
  const Measurements& measured = measurements();
  const Chart& charted = measured.charts[chart()];
  paint_panel(painter, QRectF(0, 0, has_two_heading_rows() ? width() : controls_->x(), 36), charted.title, note);
  setAccessibleDescription(note);
  const QRectF below(12, height() - note_height - 2, chart_area().right() - 12, note_height);
  QString remark = measured.has_oblique() ? "≈ " + oblique_note : measured.note;
  if (const QString gaps = charted.gaps(); !gaps.isEmpty()) remark.prepend(charted.title + ": " + gaps + ". ");
  paint_text(painter, below, remark, typeface(11), charted.is_oblique() ? theme().text : theme().muted);
  painter.setPen(Qt::NoPen);
  painter.setBrush(theme().line);
  painter.drawRoundedRect(table_row(table_area(), chart()), 4, 4);
  paint_chart(painter, chart_area(), charted, measured, period(), chart_colours());

  const QColor veil = translucent(theme().panel, 190);
  const Period range = document_.period(), shown = period();
  const QRectF inside = plot().adjusted(-1, -2, 1, 2);
  if (range.start > shown.start)
    painter.fillRect(inside & QRectF(0, 0, x_of(range.start, shown, plot()), height()), veil);
  if (range.end < shown.end)
    painter.fillRect(inside & QRectF(QPointF(x_of(range.end, shown, plot()), 0), inside.bottomRight()), veil);
}

void CurvesPanel::paintEvent(QPaintEvent*) {
  if (backdrop_.isNull() || backdrop_.devicePixelRatio() != devicePixelRatio()) paint_backdrop();
  QPainter painter(this);
  painter.drawPixmap(0, 0, backdrop_);
  paint_table(painter, table_area(), measurements(), document_.now().index, chart_colours());
  const double x = std::round(x_of(document_.now().time, period(), plot()));
  if (x >= plot().left() - 1 && x <= plot().right() + 1 && kind_ == SourceKind::video)
    painter.fillRect(QRectF(x, plot().top(), 1, plot().height()), theme().text);
}

void CurvesPanel::resizeEvent(QResizeEvent*) {
  place_controls();
  backdrop_ = {};
}

void CurvesPanel::wheelEvent(QWheelEvent* event) {
  const Period shown = period();
  const QPoint turn = event->angleDelta();
  if (event->modifiers().testFlag(Qt::ShiftModifier) || std::abs(turn.x()) > std::abs(turn.y())) {
    const double shift = (shown.start - shown.end) * (turn.x() + turn.y()) / 1000;
    return show_period({shown.start + shift, shown.end + shift});
  }
  const double anchor = time_at(event->position().x());
  const double factor =
      std::max(std::pow(1.0015, -turn.y()), shortest_period / std::max(shown.end - shown.start, 1e-6));
  show_period({anchor + (shown.start - anchor) * factor, anchor + (shown.end - anchor) * factor});
}

void CurvesPanel::mousePressEvent(QMouseEvent* event) {
  for (size_t row = 0; row < measurements().charts.size(); ++row) {
    if (table_row(table_area(), row).contains(event->position())) return state_.choose_chart(row);
  }
  if (event->button() != Qt::LeftButton || kind_ != SourceKind::video || !chart_area().contains(event->position()))
    return;
  scrub_.emplace(player_);
  mouseMoveEvent(event);
}

void CurvesPanel::mouseMoveEvent(QMouseEvent* event) {
  if (scrub_) scrub_->go_to(document_.tracks().frame_near(time_at(event->position().x())));
}

void CurvesPanel::mouseReleaseEvent(QMouseEvent*) { scrub_.reset(); }

}  // namespace posescope
