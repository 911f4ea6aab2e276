#include "widgets/angle_plot.h"

#include "pose/angles.h"
#include "widgets/heatmap_grid.h"
#include "widgets/theme.h"

namespace posescope {
namespace {

constexpr double seconds_before = 4, seconds_after = 1, kept_seconds = 60;
constexpr double longest_step = 1;  // between two points of one stretch, in seconds

}  // namespace

AnglePlot::AnglePlot(ViewState& state) : state_(state) {
  setAccessibleName("Angles over time");
  setToolTip(
      "Angles in the plane of the picture, from 0° to 180°. Left is blue, right is orange. Click a person to select "
      "them");
  connect(&state, &ViewState::changed, this, qOverload<>(&QWidget::update));
}

void AnglePlot::clear() {
  people_.clear();
  result_.reset();
}

void AnglePlot::add(const std::shared_ptr<const Result>& result) {
  if (!result || result == result_) return;
  result_ = result;
  const double now = result->frame.time;
  for (const Person& person : result->people) {
    Angles& angles = people_[person.id][now] = {};
    for (const Angle& angle : body_angles()) angles.push_back(degrees(person, angle, state_.overlay().confidence));
  }
  for (auto& [id, history] : people_) {
    if (history.rbegin()->first < now && !history.rbegin()->second.empty())
      history[now] = {};  // not in this frame: a gap
    history.erase(history.begin(), history.lower_bound(now - kept_seconds));
  }
  std::erase_if(people_, [](const auto& entry) { return entry.second.empty(); });
  // A looping video brings new ids for ever.
  for (auto entry = people_.begin(); people_.size() > 64 && entry != people_.end();)
    entry = entry->second.contains(now) ? std::next(entry) : people_.erase(entry);
}

std::vector<QPolygonF> AnglePlot::stretches(const History& history, size_t angle, double from, double to) {
  std::vector<QPolygonF> lines;
  bool joined = false;
  for (auto entry = history.lower_bound(from); entry != history.upper_bound(to); ++entry) {
    const std::optional<float> value = entry->second.empty() ? std::nullopt : entry->second[angle];
    if (value && (!joined || entry->first - lines.back().back().x() > longest_step)) lines.emplace_back();
    if (value) lines.back() << QPointF(entry->first, *value);
    joined = value.has_value();
  }
  return lines;
}

void AnglePlot::paintEvent(QPaintEvent*) {
  QPainter painter(this);
  const Person* person = person_in_focus(result_.get(), state_.overlay().person);
  const std::vector<Angle>& angles = body_angles();
  const double pitch = (width() + 8) / (static_cast<double>(angles.size()) / 2);
  for (size_t pair = 0; pair < angles.size() / 2; ++pair) {
    const QString part = qt(angles[2 * pair].joint).section('_', 1);
    const QRectF panel(pitch * static_cast<double>(pair), 0, pitch - 8, height());
    const QRectF plot = paint_panel(painter, panel, part[0].toUpper() + part.mid(1),
                                    person != nullptr ? QString("#%1").arg(person->id) : "")
                            .adjusted(28, 2, 0, -6);
    for (const int mark : {0, 90, 180}) {
      const double y = std::round(plot.bottom() - plot.height() * mark / 180);
      painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), theme().line);
      paint_text(painter, {plot.left() - 34, y - 8, 30, 16}, QString("%1°").arg(mark), typeface(10), theme().muted,
                 Qt::AlignRight);
    }
    if (person == nullptr) continue;
    const double now = result_->frame.time;
    const QTransform to_plot = QTransform::fromTranslate(plot.left(), plot.bottom())
                                   .scale(plot.width() / (seconds_before + seconds_after), -plot.height() / 180)
                                   .translate(seconds_before - now, 0);
    painter.fillRect(QRectF(to_plot.map(QPointF(now, 0)).x(), plot.top(), 1, plot.height()), theme().muted);
    for (const size_t right : {0, 1}) {
      const QColor colour =
          side_colour(right == 1 ? Side::right : Side::left).darker(theme().panel.lightness() > 128 ? 130 : 100);
      painter.setPen(QPen(colour, 0));
      for (const QPolygonF& line :
           stretches(people_[person->id], 2 * pair + right, now - seconds_before, now + seconds_after)) {
        for (const double shift : {-0.4, 0.4}) painter.drawPolyline(to_plot.map(line).translated(0, shift));
      }
      const auto value = degrees(*person, angles[2 * pair + right], state_.overlay().confidence);
      paint_text(painter, {panel.right() - (right == 1 ? 64 : 118), 6, 52, 24},
                 (right == 1 ? "R " : "L ") + (value ? QString("%1°").arg(qRound(*value)) : "–"), typeface(12, true),
                 colour, Qt::AlignRight);
    }
  }
}

}  // namespace posescope
