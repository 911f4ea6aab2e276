// This file writes the outputs that hold pictures.
#include <deque>
#include <future>
#include <opencv2/imgproc.hpp>

#include "base/error.h"
#include "base/machine.h"
#include "base/output_set.h"
#include "base/series.h"
#include "media/source.h"
#include "media/video_writer.h"
#include "render/curves.h"
#include "render/frame_painter.h"
#include "render/picture_formats.h"

namespace posescope {
namespace {

/// Collects a frame's lanes, and hands on one picture of them side by side.
class AnnotatedWriter : public Writer {
 public:
  AnnotatedWriter(Header header, Overlay overlay) : header_(std::move(header)), overlay_(std::move(overlay)) {
    overlay_.names = header_.names;
  }

  void write(const Result& result) final {
    const cv::Size size = result.frame.image.size();
    pane_.create(size, CV_8UC4);
    QImage canvas(pane_.data, pane_.cols, pane_.rows, static_cast<qsizetype>(pane_.step), QImage::Format_RGB32);
    QPainter painter(&canvas);
    const QTransform view = fit(size, canvas.rect(), overlay_.mirror);
    const double scale = std::max(1.0, size.height / 600.0);
    paint_picture(painter, frames_, result, view, canvas.rect(), overlay_);
    if (result.lane == 0 && !overlay_.trail.empty()) paint_trails(painter, result, view, scale);
    paint_people(painter, result, view, canvas.rect(), overlay_, scale);
    const LaneInfo& lane = header_.lanes[result.lane];
    if (header_.lanes.size() > 1)
      paint_label(painter, QPointF(8, 8) * scale, qt(last_name(lane.model) + " · " + lane.backend), 1.2 * scale);
    painter.end();
    const int lanes = static_cast<int>(header_.lanes.size());
    all_.create(size.height, lanes * size.width, CV_8UC3);
    cv::cvtColor(pane_, all_(cv::Rect({painted_ * size.width, 0}, size)), cv::COLOR_BGRA2BGR);
    painted_ = (painted_ + 1) % lanes;
    if (painted_ == 0) write_picture(all_, result.frame);
  }

 protected:
  /// A video plays as its source does, also in slow motion.
  double played_time(const Frame& frame) const { return frame.time * header_.source.slow_motion.factor; }

 private:
  virtual void write_picture(const cv::Mat& picture, const Frame& frame) = 0;

  void paint_trails(QPainter& painter, const Result& result, const QTransform& view, double scale) {
    if (result.frame.still) return;
    for (const Sample& sample : samples_of(result)) recent_[sample.id].push_back(sample);
    for (auto& [id, samples] : recent_) {
      std::erase_if(samples, [&](const Sample& sample) { return sample.time < result.frame.time - trail_seconds; });
      const bool is_wanted = !overlay_.selected || overlay_.selected == id;
      if (is_wanted && has_id(result.people, id)) paint_trail(painter, samples, overlay_.trail, view, scale);
    }
    std::erase_if(recent_, [](const auto& track) { return track.second.empty(); });
  }

  Header header_;
  Overlay overlay_;
  FramePainter frames_;
  Motion recent_;
  cv::Mat pane_, all_;  // These are kept, since fresh memory of this size costs more than painting it.
  int painted_ = 0;
};

class AnnotatedVideo final : public AnnotatedWriter {
 public:
  AnnotatedVideo(const fs::path& path, const Header& header, const Overlay& overlay)
      : AnnotatedWriter(header, overlay),
        timed_(header.source.kind != SourceKind::pictures),
        video_(path, timed_ ? header.source.played_fps() : 1, header.source.kind == SourceKind::live,
               annotated_comment) {}
  std::string finish(Ending ending) override { return video_.finish(ending); }

 private:
  void write_picture(const cv::Mat& picture, const Frame& frame) override {
    video_.write(picture, timed_ ? played_time(frame) : static_cast<double>(frame.index));
  }

  bool timed_;
  VideoWriter video_;
};

/// Writes an annotated video with one person's curve under it, and a cursor that runs along that.
class CurveVideo final : public AnnotatedWriter {
 public:
  CurveVideo(const fs::path& path, const Header& header, const Overlay& overlay)
      : AnnotatedWriter(header, overlay), video_(path, header.source.played_fps(), false, annotated_comment) {
    if (header.source.kind == SourceKind::pictures) fail("{}: curves need a video, not pictures", path.string());
    const Motion motion = motion_within(*header.motion, header.period);
    std::optional<int> id = overlay.selected;
    if (!id || !motion.contains(*id)) id = main_mover(motion);
    if (!id) fail("{}: nobody is seen, so there is no curve", path.string());
    const std::vector<Sample>& samples = motion.at(*id);
    seen_ = {samples.front().time, samples.back().time};
    const Measurements& measurements =
        measured_.emplace(header.motion->at(*id), header.period, range_of_motion(samples, header.measuring.counting),
                          Ruler(header.measuring.scale, header.source.size), overlay);
    chart_ = measurements.charts[measurements.place_of(overlay.chart)];
    title_ = chart_.title + (measurements.of_a_path ? " of the " + in_words(overlay.trail) : "") + " · " +
             qt(title_of(*id, header.names)) + (chart_.caveats().isEmpty() ? "" : " · " + chart_.caveats());
  }
  std::string finish(Ending ending) override { return video_.finish(ending); }

 private:
  /// A long clip's curve is shown a page at a time.
  Period period_around(double time) const {
    constexpr double longest = 30;  // A page lasts this many seconds.
    const double first = seen_.start, last = seen_.end;
    if (last - first <= longest) return {first, last};
    const double start = first + longest * std::floor((std::clamp(time, first, last) - first) / longest);
    return {start, start + longest};
  }

  void write_picture(const cv::Mat& picture, const Frame& frame) override {
    const ChartColours colours{0x161b26, 0x272e3d, 0xe8ecf4, 0x8f9ab0, 0x7c9cff};
    const double scale = picture.cols / std::clamp(picture.cols / 1.5, 460.0, 900.0);
    const QRectF area(0, 0, picture.cols / scale, 176), heading(12, 6, area.width() - 24, 20),
        chart = area.adjusted(6, 26, -10, -20);
    const Period period = period_around(frame.time);
    if (const QSize size(picture.cols, std::max(1, qRound(area.height() * scale)));
        strip_.size() != size || period_ != period) {
      period_ = period;
      strip_ = QImage(size, QImage::Format_RGB32);
      strip_.fill(colours.paper);
      QPainter painter(&strip_);
      painter.scale(scale, scale);
      paint_text(painter, heading.adjusted(0, 0, -140, 0), title_, typeface(13, true), colours.text);
      paint_chart(painter, chart, chart_, measured_.value(), period, colours);
      paint_text(painter, heading.translated(0, area.height() - 26), measured_.value().note, typeface(10),
                 colours.muted);
    }
    QImage strip = strip_;
    QPainter painter(&strip);
    painter.scale(scale, scale);
    const QRectF plot = plot_of(chart);
    painter.fillRect(
        QRectF(x_of(frame.time, period, plot) - 0.75, plot.top(), 1.5, plot.height()) & plot.adjusted(-1, 0, 1, 0),
        colours.text);
    paint_readings(painter, heading, chart_, frame.index, colours);
    painter.end();
    cv::Mat below, both;
    cv::cvtColor(cv::Mat(strip.height(), strip.width(), CV_8UC4, strip.bits(), strip.bytesPerLine()), below,
                 cv::COLOR_BGRA2BGR);
    cv::vconcat(picture, below, both);
    video_.write(both, played_time(frame));
  }

  Chart chart_;
  std::optional<Measurements> measured_;
  QString title_;
  Period seen_, period_;
  QImage strip_;
  VideoWriter video_;
};

/// A numbered name gets every frame. A plain name gets the last.
class AnnotatedPictures final : public AnnotatedWriter {
 public:
  AnnotatedPictures(const fs::path& path, const Header& header, const Overlay& overlay)
      : AnnotatedWriter(header, overlay), path_(path), series_(Series::parse(path)), is_snapshot_(header.is_snapshot) {
    if (series_)
      files_.emplace(
          series_->folder, series_->prefix, [this] { return series_->files(); }, OutputSet::Stale::set_aside);
    else
      single_.emplace(path);
  }

  std::string finish(Ending ending) override {
    while (!encoding_.empty()) write_oldest();
    if (files_) return files_->commit(ending);
    if (last_.empty()) return "";
    single_->write(encoded(last_));
    return single_->commit(ending);
  }

 private:
  std::string encoded(const cv::Mat& picture) const {
    QImage image(picture.data, picture.cols, picture.rows, static_cast<qsizetype>(picture.step), QImage::Format_BGR888);
    if (!is_snapshot_) image.setText("Comment", annotated_comment);
    return encode_picture(path_, image);
  }

  void write_picture(const cv::Mat& picture, const Frame& frame) override {
    if (!files_) return picture.copyTo(last_);
    // Compression takes far longer than a frame's poses, so several pictures are on their way at once.
    encoding_.push_back(
        {frame.index, std::async(std::launch::async, [this, own = picture.clone()] { return encoded(own); })});
    if (std::ssize(encoding_) > default_threads()) write_oldest();
  }

  void write_oldest() {
    auto [number, bytes] = std::move(encoding_.front());
    encoding_.pop_front();
    write_file(files_.value().place(series_.value().file(number)), bytes.get());
  }

  fs::path path_;
  std::optional<Series> series_;
  bool is_snapshot_;
  std::optional<OutputSet> files_;
  std::optional<OutputFile> single_;
  cv::Mat last_;
  std::deque<std::pair<int64_t, std::future<std::string>>> encoding_;  // It comes last, since its threads use the rest.
};

template <class Kind>
auto opener(const Overlay& overlay) {
  return [=](const fs::path& path, const Header& header) { return std::make_unique<Kind>(path, header, overlay); };
}

}  // namespace

std::vector<Format> all_formats(const Overlay& overlay) {
  const std::vector<std::string> videos{".mp4", ".mov", ".mkv"};
  std::vector<Format> formats = data_formats();
  *std::ranges::find(formats, "osc", &Format::name) = osc_format(overlay.mirror);
  formats.push_back({.name = "mp4",
                     .extensions = videos,
                     .title = "Annotated video",
                     .open = opener<AnnotatedVideo>(overlay),
                     .draws = true});
  formats.push_back({.name = "png",
                     .extensions = {".png", ".jpg", ".jpeg"},
                     .title = "Annotated picture",
                     .open = opener<AnnotatedPictures>(overlay),
                     .draws = true});
  formats.push_back(figure_format(overlay));
  formats.push_back({.name = "curves",
                     .extensions = videos,
                     .title = "Video with a curve",
                     .one_lane = true,
                     .open = opener<CurveVideo>(overlay),
                     .by_name_only = true,
                     .draws = true,
                     .looks_ahead = true});
  return formats;
}

}  // namespace posescope
