#include "render/measurements.h"

namespace posescope {
namespace {

constexpr std::array<std::pair<const char*, size_t>, 6> angle_charts{{{"Knee", knees},
                                                                      {"Hip", hips},
                                                                      {"Ankle", ankles},
                                                                      {"Trunk lean", trunk_lean},
                                                                      {"Shoulder", shoulders},
                                                                      {"Elbow", elbows}}};

Curve angle_curve(std::span<const Sample> samples, size_t angle, const RangeOfMotion& range, bool flexion) {
  const auto shown = [&](float degrees) { return flexion ? as_flexion(angle, degrees) : degrees; };
  Curve curve{.oblique = range.is_oblique(angle), .seen = range.seen(angle)};
  if (angle != trunk_lean) curve.side = angle == pair_of(angle) ? Side::left : Side::right;
  for (const Sample& sample : samples) {
    if (!std::isnan(sample.degrees[angle]))
      curve.points.push_back({sample.frame, sample.time, shown(sample.degrees[angle])});
  }
  if (const Extent extent = range.range(angle); !extent.empty()) {
    for (const float end : {extent.least, extent.most}) curve.extent.add(shown(end));
  }
  return curve;
}

std::vector<Chart> path_charts(std::span<const PathPoint> path, Period period, const Ruler& ruler) {
  std::vector<Chart> charts;
  for (const auto& [title, value] :
       {std::pair{"Height", &PathPoint::y}, {"Across", &PathPoint::x}, {"Speed", &PathPoint::speed}}) {
    Curve curve;
    for (const PathPoint& point : path) {
      if (!std::isnan(point.*value)) curve.points.push_back({point.frame, point.time, point.*value});
    }
    for (const PathPoint& point : within(path, period)) curve.extent.add(static_cast<float>(point.*value));
    charts.push_back({title,
                      QString(" ") + ruler.unit() + (value == &PathPoint::speed ? "/s" : ""),
                      ruler.in_metres ? 3 : 1,
                      20 * ruler.per_pixel,
                      {std::move(curve)}});
  }
  return charts;
}

QString describe_repetitions(const Repetitions& repetitions) {
  if (repetitions.all.empty()) return "no repetitions";
  const int64_t whole = std::ranges::count(repetitions.all, true, &Repetition::finished);
  const int64_t unfinished = std::ssize(repetitions.all) - whole;
  return QString("%1 repetition%2 of the %3%4")
      .arg(whole)
      .arg(whole == 1 ? "" : "s", in_words(angle_name(repetitions.angle)),
           unfinished > 0 ? QString(", and %1 unfinished").arg(unfinished) : "");
}

}  // namespace

double Curve::at(int64_t frame) const {
  const auto found = std::ranges::lower_bound(points, frame, {}, &CurvePoint::frame);
  return found != points.end() && found->frame == frame ? found->value : NAN;
}

QString Chart::gaps() const {
  QStringList shares;
  for (const Curve& curve : curves) {
    const char* side = curve.side == Side::left ? "left " : "right ";
    if (curve.seen > 0 && curve.seen < 1)
      shares << (curve.side == Side::middle ? "" : side) + ("seen " + share_text(curve.seen));
  }
  return shares.isEmpty() ? "" : shares.join(" and ") + " of the time";
}

QString Chart::caveats() const {
  QStringList all{gaps(), is_oblique() ? "seen obliquely" : ""};
  all.removeAll("");
  return all.join(" · ");
}

QString Chart::text(double value) const {
  if (!std::isfinite(value)) return "–";
  return QString::number(rounded(value, std::pow(10, decimals)), 'f', decimals).replace('-', "−");
}

Measurements::Measurements(std::span<const Sample> samples, Period period, const RangeOfMotion& range,
                           const Ruler& ruler, const Overlay& overlay)
    : repetitions(range.repetitions),
      jumps(range.jumps),
      kind(range.kind),
      counts(describe_counts(range)),
      of_a_path(!overlay.trail.empty()) {
  if (of_a_path) {
    const std::vector<PathPoint> path = path_of(samples, overlay.trail, ruler);
    charts = path_charts(path, period, ruler);
    travel = travel_of(path, period);
    note = ruler.in_metres ? metres_note : "Positions are pixels from the bottom left. A scale turns them into metres.";
    return;
  }
  for (const auto& [title, first] : angle_charts) {
    Chart& chart = charts.emplace_back(Chart{title, "°"});
    for (size_t angle = first; angle < std::min<size_t>(first + 2, angle_count); ++angle)
      chart.curves.push_back(angle_curve(samples, angle, range, overlay.flexion));
  }
  note = angles_note(kind, overlay.flexion);
}

size_t Measurements::place_of(std::optional<size_t> chosen) const {
  if (chosen && *chosen < charts.size()) return *chosen;
  if (of_a_path) return 0;
  return std::ranges::find(angle_charts, pair_of(repetitions.angle), &std::pair<const char*, size_t>::second) -
         angle_charts.begin();
}

const char* where_measured(AngleKind kind) {
  return kind == AngleKind::space ? "in space, on a fitted body" : "in the plane of the picture";
}

QString angles_note(AngleKind kind, bool flexion) {
  return QString("Angles are %1. ").arg(where_measured(kind)) +
         (flexion ? "0° is straight, and extension is negative." : "180° is straight, and a lean of 0° is upright.");
}

QString share_text(double share) {
  const int whole = qRound(100 * share);
  return QString("%1%").arg(share > 0 && share < 1 ? std::clamp(whole, 1, 99) : whole);
}

QString describe_counts(const RangeOfMotion& range) {
  QString text = describe_repetitions(range.repetitions);
  if (const std::optional<Rate>& rate = range.rate) {
    text += QString(", at %1%2 a minute")
                .arg(rate->per_minute, 0, 'f', rate->per_minute < 10 ? 1 : 0)
                .arg(rate->of_steps ? " steps" : "");
  }
  if (range.jumps.empty()) return text;
  const Jump best = std::ranges::max(range.jumps, {}, &Jump::flight);
  const QString jumps = range.jumps.size() == 1 ? "1 jump of" : QString("%1 jumps, the best").arg(range.jumps.size());
  return text + QString("; %1 %2 m").arg(jumps).arg(best.height(), 0, 'f', 2);
}

}  // namespace posescope
