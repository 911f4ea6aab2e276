// The figure is a person's curves and their table, as a page to send.
#include "base/error.h"
#include "render/pages.h"
#include "render/picture_formats.h"

namespace posescope {
namespace {

void paint_repetition_list(QPainter& painter, const QRectF& area, const RangeOfMotion& range) {
  constexpr size_t rows = 7, most = 2 * rows;
  constexpr double row_height = 19, column_width = 250;
  const QString joint = qt(angle_name(range.counted)).replace('_', ' ');
  const auto paint_row = [&](size_t column, size_t row, const QStringList& cells, int size, const QColor& ink) {
    QPointF at = area.topLeft() +
                 QPointF(column_width * static_cast<double>(column), 16 + row_height * static_cast<double>(row));
    for (qsizetype i = 0; const double width : {24, 62, 62, 82}) {
      paint_text(painter, {at, QSizeF(width, row_height)}, cells.value(i++), typeface(size), ink, Qt::AlignRight);
      at.rx() += width;
    }
  };
  const size_t count = range.repetitions.size();
  if (count == 0) return;
  paint_text(painter, {area.topLeft(), QSizeF(area.width(), 15)},
             count > most ? QString("The first %1 repetitions").arg(most) : "Repetitions", typeface(11, true),
             page_colours.accent);
  for (size_t i = 0; i < std::min(count, most); ++i) {
    const Repetition& one = range.repetitions[i];
    if (i % rows == 0) paint_row(i / rows, 0, {"", "start", "lasts", joint}, 10, page_colours.muted);
    paint_row(i / rows, i % rows + 1,
              {QString::number(i + 1), clock_text(one.start.time, 2),
               one.finished ? QString::number(one.end.time - one.start.time, 'f', 2) + " s" : "unfinished",
               QString::number(one.turn.degrees[range.counted], 'f', 1) + "°"},
              12, page_colours.text);
  }
}

class Figure final : public Writer {
 public:
  Figure(const fs::path& path, Header header) : path_(path), header_(std::move(header)), file_(path) {
    if (header_.source.kind == SourceKind::pictures) fail("{}: curves need a video, not pictures", path.string());
  }

  void write(const Result& result) override {
    period_ = {std::min(period_.start, result.frame.time), result.frame.time};
    for (const AngleSample& sample : samples_of(result)) motion_[sample.id].push_back(sample);
  }

  std::string finish(Ending ending) override {
    // A picture is of the person who is seen longest. A document has a page for each.
    std::vector<std::optional<int>> ids{seen_longest(motion_)};
    if (!names_a_picture(path_) && !motion_.empty()) {
      ids.clear();
      for (const auto& track : motion_) ids.push_back(track.first);
    }
    std::vector<PaintPage> pages;
    for (const std::optional<int> id : ids)
      pages.emplace_back([this, id](QPainter& painter) { paint_page(painter, id); });
    file_.write(encode_pages(path_, qt(header_.source.name), pages));
    return file_.commit(ending);
  }

 private:
  void paint_page(QPainter& painter, std::optional<int> id) const {
    std::span<const AngleSample> samples;
    if (id) samples = motion_.at(*id);
    const RangeOfMotion range = range_of_motion(samples);
    const QRectF inside = page_inside;
    paint_heading(
        painter, qt((id ? title_of(*id, header_.names) : "Nobody") + " in " + header_.source.name),
        clock_text(period_.start, 2) + " to " + clock_text(period_.end, 2) + " · " + describe_repetitions(range));

    const QSizeF cell((inside.width() - 24) / 2, 158);
    for (int place = 0; const Chart& chart : all_charts()) {
      const int row = place / 2, column = place++ % 2;
      const QRectF area(inside.topLeft() + QPointF(column * (cell.width() + 24), 58 + row * cell.height()), cell);
      paint_text(painter, {area.topLeft(), QSizeF(area.width(), 18)}, chart.title, typeface(13, true),
                 page_colours.text);
      paint_chart(painter, area.adjusted(0, 18, 0, -6), chart, samples, range, period_, page_colours);
    }
    const QRectF below(inside.topLeft() + QPointF(0, 66 + 3 * cell.height()), QSizeF(cell.width(), 164));
    paint_table(painter, below, range, nullptr, page_colours);
    paint_repetition_list(painter, below.translated(cell.width() + 48, 0), range);
    const LaneInfo& lane = header_.lanes[0];
    paint_footing(painter, angles_note, qt("posescope · " + last_name(lane.model) + " on " + lane.backend));
  }

  fs::path path_;
  Header header_;
  OutputFile file_;
  Motion motion_;
  Period period_{INFINITY, 0};
};

}  // namespace

Format figure_format() {
  return {.name = "figure",
          .extensions = {".pdf", ".png", ".jpg", ".jpeg"},
          .title = "Curves and their table",
          .one_lane = true,
          .open = make_writer<Figure>,
          .only_joints = true};
}

}  // namespace posescope
