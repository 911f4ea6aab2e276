#include "widgets/timeline/timeline.h"

#include <QMouseEvent>

#include "render/curves.h"
#include "widgets/common/theme.h"

namespace posescope {
namespace {

constexpr double ruler_height = 18, grip = 6;

}  // namespace

Timeline::Timeline(Player& player, Document& document, ViewState& state)
    : player_(player), document_(document), state_(state) {
  setObjectName("Timeline");
  setAccessibleName("Timeline");
  setFixedHeight(48);
  setMouseTracking(true);
  const auto outdate = [this] {
    backdrop_ = {};
    update();
  };
  connect(&document, &Document::changed, this, outdate);
  connect(&state, &ViewState::changed, this, outdate);
}

QRectF Timeline::track() const { return QRectF(rect()).adjusted(10, 0, -10, 0); }
double Timeline::x_at(double time) const { return x_of(time, {0, document_.tracks().length()}, track()); }
QPointF Timeline::place_of(int64_t frame) const { return {x_at(document_.tracks().time_of(frame)), ruler_height / 2}; }

int64_t Timeline::frame_at(double x) const {
  return document_.tracks().frame_near(std::clamp((x - track().left()) / track().width(), 0.0, 1.0) *
                                       document_.tracks().length());
}

void Timeline::present(const PlayerStatus& player) {
  const bool timed = player.source.kind == SourceKind::video;
  live_ = player.source.kind == SourceKind::live;
  if (mode_ != player.mode || timed_ != timed) {
    mode_ = player.mode;
    timed_ = timed;
    backdrop_ = {};
    update();
  }
  const double x = std::round(x_at(document_.now().time)), before = std::exchange(playhead_x_, x);
  for (const double changed : {before, x}) {
    if (before != x) update(qRound(changed - grip), 0, 2 * grip + 1, height());
  }
}

void Timeline::present_disagreement(const SessionView& view, bool shown) {
  setToolTip(
      shown ? "Each lane's distance from the first. A dot is one of the worst frames; click it to open it in Compare"
            : "Click or drag to seek. A bar is one person's presence; click it to select them. I and O set the range");
  if (!assign_if_changed(compares_, shown) && !shown) return;
  setFixedHeight(shown ? 60 : 48);
  plot_.take(shown ? view : SessionView());
  if (view.frame) newest_time_ = view.frame->time;
  backdrop_ = {};
  update();
}

QRectF Timeline::plot_area() const { return track().adjusted(0, ruler_height + 1, 0, -2); }

void Timeline::paint_last_seconds(QPainter& painter) {
  const Period period{newest_time_ - Disagreement::live_seconds, newest_time_};
  painter.fillRect(QRectF(track().left(), ruler_height - 2, track().width(), 2), theme().line);
  for (int ago = 0; ago < Disagreement::live_seconds; ago += 5) {
    const double x = std::round(x_of(period.end - ago, period, track()));
    painter.fillRect(QRectF(x, ruler_height - 8, 1, 6), theme().muted);
    paint_text(painter, {x - 60, 1, 56, 14}, ago == 0 ? "now" : QString("−%1 s").arg(ago), typeface(10), theme().muted,
               Qt::AlignRight);
  }
  plot_.paint(painter, plot_area(), [&](int64_t, double time) { return x_of(time, period, track()); });
}

/// People who are never there together share a row.
void Timeline::list_bars() {
  bars_.clear();
  if (!document_.is_shown() || compares_) return;
  const double pixel = document_.tracks().length() / track().width();
  for (const auto& [id, samples] : document_.tracks().motion()) {
    Bar& bar = bars_.emplace_back(Bar{id});
    for (const Sample* last = nullptr; const Sample& sample : samples) {
      if (last == nullptr || (sample.frame > last->frame + 1 && sample.time > last->time + pixel))
        bar.present.push_back({sample.time});
      bar.present.back().end = sample.time;
      last = &sample;
    }
  }
  std::ranges::stable_sort(bars_, {}, [](const Bar& bar) { return bar.present[0].start; });
  std::vector<double> row_ends;
  for (Bar& bar : bars_) {
    auto row = std::ranges::find_if(row_ends, [&](double end) { return end < bar.present[0].start; });
    if (row == row_ends.end()) row = row_ends.emplace(row);
    *row = bar.present.back().end + 4 * pixel;
    bar.row = static_cast<int>(row - row_ends.begin());
  }
  rows_ = std::max<int>(2, static_cast<int>(row_ends.size()));
}

QRectF Timeline::area_of(const Bar& bar, Period period) const {
  const double pitch = (height() - ruler_height - 4) / rows_;
  return {x_at(period.start) - 1, ruler_height + 2 + pitch * bar.row, x_at(period.end) - x_at(period.start) + 2,
          pitch > 4 ? pitch - 1 : pitch};
}

const Timeline::Bar* Timeline::bar_at(QPointF place) const {
  const auto found = std::ranges::find_if(bars_, [&](const Bar& bar) {
    return area_of(bar, {bar.present[0].start, bar.present.back().end}).contains(place);
  });
  return found != bars_.end() ? &*found : nullptr;
}

void Timeline::paint_backdrop() {
  backdrop_ = blank_backdrop(*this);
  QPainter painter(&backdrop_);
  paint_panel(painter, rect(), {});
  list_bars();
  if (!isEnabled()) return;
  if (live_) return paint_last_seconds(painter);
  const TrackTable& tracks = document_.tracks();
  painter.fillRect(QRectF(track().left(), ruler_height - 2, track().width(), 2), theme().line);
  if (document_.is_shown() && tracks.reached() >= 0)
    painter.fillRect(QRectF(track().left(), ruler_height - 2, x_at(tracks.reached()) - track().left(), 2),
                     theme().accent);
  for (const auto& [time, label] : time_ticks({0, timed_ ? tracks.length() : 0}, track().width(), 64)) {
    const double x = std::round(x_at(time));
    painter.fillRect(QRectF(x, ruler_height - 8, 1, 6), theme().muted);
    if (x + 40 < width()) paint_text(painter, {x + 5, 1, 56, 14}, label, typeface(10), theme().muted);
  }

  if (compares_) plot_.paint(painter, plot_area(), [&](int64_t frame, double) { return place_of(frame).x(); });
  for (const Bar& bar : bars_) {
    const bool selected = bar.id == state_.overlay().selected;
    painter.setPen(Qt::NoPen);
    painter.setBrush(selected ? theme().accent : theme().line);
    for (const Period period : bar.present) painter.drawRoundedRect(area_of(bar, period), 3, 3);
    const Period longest = std::ranges::max(bar.present, {}, [](Period period) { return period.end - period.start; });
    if (const QRectF room = area_of(bar, longest).adjusted(5, -2, -2, 2); room.height() > 14 && room.width() > 14)
      paint_text(painter, room, qt(title_of(bar.id, tracks.names())), typeface(10, true),
                 selected ? theme().window : theme().text);
  }
  if (document_.is_shown() && document_.busy()) {
    const QString progress = QString("Analysing… %1%").arg(std::floor(100 * document_.status().done));
    paint_text(painter, track().adjusted(0, ruler_height, -4, 0), progress, typeface(11), theme().muted,
               Qt::AlignRight);
  }

  const QColor veil = translucent(theme().window, 170);
  const auto paint_end = [&](int64_t frame, double outer, double inwards) {
    const double x = std::round(place_of(frame).x());
    painter.fillRect(QRectF(QPointF(outer, 0), QPointF(x, height())).normalized(), veil);
    painter.setPen(QPen(theme().doubtful, 2));
    painter.drawPolyline(QPolygonF({{x + inwards, 1}, {x, 1}, {x, height() - 1.0}, {x + inwards, height() - 1.0}}));
  };
  if (mode_.first > 0) paint_end(mode_.first, 0, 5);
  if (mode_.last < INT64_MAX) paint_end(mode_.last, width(), -5);
}

void Timeline::paintEvent(QPaintEvent*) {
  if (backdrop_.isNull() || backdrop_.devicePixelRatio() != devicePixelRatio()) paint_backdrop();
  QPainter painter(this);
  painter.drawPixmap(0, 0, backdrop_);
  if (!isEnabled() || live_) return;
  const double x = playhead_x_ = std::round(x_at(document_.now().time));
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(theme().text);
  painter.drawRect(QRectF(x - 1, 0, 2, height()));
  painter.drawPolygon(QPolygonF({{x - 5, 0}, {x + 5, 0}, {x, 7}}));
}

void Timeline::resizeEvent(QResizeEvent*) { backdrop_ = {}; }

void Timeline::changeEvent(QEvent* event) {
  backdrop_ = {};
  QWidget::changeEvent(event);
}

void Timeline::mousePressEvent(QMouseEvent* event) {
  if (const WorstFrame* worst = plot_.marker_at(event->position())) {
    emit picked(WorstFrame(*worst));
    return;
  }
  if (live_) return;
  const Bar* bar = bar_at(event->position());
  if (bar != nullptr) state_.select_person({bar->id});
  if (event->button() != Qt::LeftButton) return;
  scrub_.emplace(player_);
  mouseMoveEvent(event);
}

void Timeline::mouseMoveEvent(QMouseEvent* event) {
  const double x = event->position().x();
  if (!scrub_) {
    const auto near = [&](int64_t frame) { return std::abs(place_of(frame).x() - x) <= grip; };
    held_ = nullptr;
    if (mode_.last < INT64_MAX && near(mode_.last)) held_ = &PlayMode::last;
    if (mode_.first > 0 && near(mode_.first)) held_ = &PlayMode::first;
    if (plot_.marker_at(event->position()) != nullptr) return setCursor(Qt::PointingHandCursor);
    return setCursor(held_ != nullptr ? Qt::SizeHorCursor : Qt::ArrowCursor);
  }
  int64_t frame = frame_at(x);
  if (held_ != nullptr) {
    PlayMode mode = player_.status().mode;
    frame = held_ == &PlayMode::first ? std::min(frame, mode.last) : std::max(frame, mode.first);
    mode.*held_ = frame;
    player_.set_mode(mode);
  }
  scrub_->go_to(frame);
}

void Timeline::mouseReleaseEvent(QMouseEvent*) {
  scrub_.reset();
  held_ = nullptr;
}

}  // namespace posescope
