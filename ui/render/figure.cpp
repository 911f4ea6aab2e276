// The figure is a person's curves and their table, as a page to send.
#include "base/error.h"
#include "render/curve_table.h"
#include "render/pages.h"
#include "render/picture_formats.h"

namespace posescope {
namespace {

void paint_repetition_list(QPainter& painter, const QRectF& area, const Repetitions& repetitions, bool flexion) {
  constexpr size_t rows = 7, most = 2 * rows;
  constexpr double row_height = 19, column_width = 250;
  const QString joint = in_words(angle_name(repetitions.angle));
  const auto paint_row = [&](size_t column, size_t row, const QStringList& cells, int size, const QColor& ink) {
    QPointF at = area.topLeft() +
                 QPointF(column_width * static_cast<double>(column), 16 + row_height * static_cast<double>(row));
    for (qsizetype i = 0; const double width : {24, 62, 72, 82}) {
      paint_text(painter, {at, QSizeF(width, row_height)}, cells.value(i++), typeface(size), ink, Qt::AlignRight);
      at.rx() += width;
    }
  };
  const size_t count = repetitions.all.size();
  if (count == 0) return;
  paint_text(painter, {area.topLeft(), QSizeF(area.width(), 15)},
             count > most ? QString("The first %1 repetitions").arg(most) : "Repetitions", typeface(11, true),
             page_colours.accent);
  for (size_t i = 0, number = 0; i < std::min(count, most); ++i) {
    const Repetition& one = repetitions.all[i];
    if (i % rows == 0) paint_row(i / rows, 0, {"", "start", "lasts", joint}, 10, page_colours.muted);
    paint_row(i / rows, i % rows + 1,
              {one.finished ? QString::number(++number) : "", clock_text(one.start.time, 2),
               one.finished ? QString::number(one.end.time - one.start.time, 'f', 2) + " s" : "unfinished",
               Chart().text(flexion ? as_flexion(repetitions.angle, one.extreme) : one.extreme) + "°"},
              12, page_colours.text);
  }
}

/// Lays out the six charts of angles in two columns, or the three of a path in one.
void paint_charts(QPainter& painter, const Measurements& measurements, Period period) {
  const int columns = measurements.of_a_path ? 1 : 2;
  const QSizeF cell((page_inside.width() + 24) / columns - 24, 154);
  for (int place = 0; const Chart& chart : measurements.charts) {
    const int row = place / columns, column = place++ % columns;
    const QRectF area(page_inside.topLeft() + QPointF(column * (cell.width() + 24), 58 + row * cell.height()), cell),
        heading(area.topLeft(), QSizeF(area.width() - 8, 18));
    paint_text(painter, heading, chart.title + (measurements.of_a_path ? "," + chart.unit : ""), typeface(13, true),
               page_colours.text);
    paint_text(painter, heading, chart.caveats(), typeface(11), page_colours.text, Qt::AlignRight);
    paint_chart(painter, area.adjusted(0, 18, 0, -6), chart, measurements, period, page_colours);
  }
}

class Figure final : public Writer {
 public:
  Figure(const fs::path& path, Header header, Overlay overlay)
      : path_(path), header_(std::move(header)), overlay_(std::move(overlay)), file_(path) {
    if (header_.source.kind == SourceKind::pictures) fail("{}: curves need a video, not pictures", path.string());
  }

  void write(const Result& result) override {
    period_ = {std::min(period_.start, result.frame.time), result.frame.time};
    for (const Sample& sample : samples_of(result)) motion_[sample.id].push_back(sample);
  }

  std::string finish(Ending ending) override {
    if (std::optional<Scale>& scale = header_.measuring.scale; scale && !overlay_.trail.empty())
      scale = measured(*scale, motion_, header_.source.size);
    // Whoever moves most comes first, since a picture has only the first page.
    std::vector<std::optional<int>> ids{main_mover(motion_)};
    for (const auto& track : motion_) {
      if (track.first != ids[0]) ids.emplace_back(track.first);
    }
    const Overlay of_angles{.flexion = overlay_.flexion};
    std::vector<PaintPage> pages;
    for (const std::optional<int> id : ids) {
      if (!overlay_.trail.empty())
        pages.emplace_back([&, id](QPainter& painter) { paint_page(painter, id, overlay_); });
      pages.emplace_back([&, id](QPainter& painter) { paint_page(painter, id, of_angles); });
    }
    file_.write(encode_pages(path_, qt(header_.source.name), pages));
    return file_.commit(ending);
  }

 private:
  QString subtitle(std::span<const Sample> samples, const Measurements& measurements) const {
    QStringList facts{clock_text(period_.start, 2) + " to " + clock_text(period_.end, 2)};
    if (header_.source.slow_motion != SlowMotion()) facts << qt(describe_slow_motion(header_.source));
    facts << measurements.counts;
    if (measurements.of_a_path && header_.measuring.scale)
      facts << "scaled by " + qt(describe_scale(*header_.measuring.scale));
    if (const int64_t placed = count_placed(samples); placed > 0)
      facts << QString("joints placed by hand: %1").arg(placed);
    return facts.join(" · ");
  }

  void paint_page(QPainter& painter, std::optional<int> id, const Overlay& overlay) const {
    std::span<const Sample> samples, with_margins;
    if (id) samples = motion_.at(*id);
    if (id) with_margins = header_.motion ? header_.motion->at(*id) : motion_.at(*id);
    const Measurements measurements(with_margins, {period_.start, just_after(period_.end)},
                                    range_of_motion(samples, header_.measuring.counting),
                                    {header_.measuring.scale, header_.source.size}, overlay);
    const QString subject = qt((id ? title_of(*id, header_.names) : "Nobody") + " in " + header_.source.name);
    paint_heading(painter, measurements.of_a_path ? "The " + in_words(overlay.trail) + " of " + subject : subject,
                  subtitle(samples, measurements));
    paint_charts(painter, measurements, period_);
    const QRectF below(page_inside.topLeft() + QPointF(0, 526), QSizeF((page_inside.width() - 24) / 2, 160));
    paint_table(painter, below, measurements, std::nullopt, page_colours);
    paint_repetition_list(painter, below.translated(below.width() + 48, 0), measurements.repetitions, overlay.flexion);
    if (measurements.has_oblique())
      paint_text(painter, {page_inside.left(), page_inside.bottom() - 32, page_inside.width(), 16}, "≈ " + oblique_note,
                 typeface(11), page_colours.text);
    const LaneInfo& lane = header_.lanes[0];
    paint_footing(painter, measurements.note, qt("posescope · " + last_name(lane.model) + " on " + lane.backend));
  }

  fs::path path_;
  Header header_;
  Overlay overlay_;
  OutputFile file_;
  Motion motion_;
  Period period_{INFINITY, 0};
};

}  // namespace

Format figure_format(const Overlay& overlay) {
  return {.name = "figure",
          .extensions = {".pdf", ".png", ".jpg", ".jpeg"},
          .title = "Figure of the curves",
          .one_lane = true,
          .open = [=](const fs::path& path,
                      const Header& header) { return std::make_unique<Figure>(path, header, overlay); },
          .only_joints = true,
          .uses_motion = true};
}

}  // namespace posescope
