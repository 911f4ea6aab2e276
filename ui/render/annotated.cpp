// The outputs that hold pictures.
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "base/error.h"
#include "base/output_set.h"
#include "base/series.h"
#include "media/video_writer.h"
#include "render/frame_painter.h"
#include "render/painter.h"

namespace posescope {
namespace {

/// Collects a frame's lanes, and hands on one picture of them side by side.
class AnnotatedWriter : public Writer {
 public:
  AnnotatedWriter(Header header, Overlay overlay) : header_(std::move(header)), overlay_(std::move(overlay)) {}

  void write(const Result& result) final {
    const cv::Size size = result.frame.image.size();
    cv::Mat pane(size, CV_8UC4);
    QImage canvas(pane.data, pane.cols, pane.rows, static_cast<qsizetype>(pane.step), QImage::Format_RGB32);
    QPainter painter(&canvas);
    const QTransform view = fit(size, canvas.rect(), overlay_.mirror);
    const double scale = std::max(1.0, size.height / 600.0);
    FramePainter().paint(painter, result.frame.image, view, canvas.rect());
    paint_people(painter, result.people, view, overlay_, scale);
    const LaneInfo& lane = header_.lanes[result.lane];
    if (header_.lanes.size() > 1)
      paint_label(painter, QPointF(8, 8) * scale, QString::fromStdString(lane.model + " · " + lane.backend),
                  1.2 * scale);
    painter.end();
    cv::cvtColor(pane, panes_.emplace_back(), cv::COLOR_BGRA2BGR);
    if (panes_.size() < header_.lanes.size()) return;
    cv::Mat all;
    cv::hconcat(std::exchange(panes_, {}), all);
    write_picture(all, result.frame);
  }

 private:
  virtual void write_picture(const cv::Mat& picture, const Frame& frame) = 0;

  Header header_;
  Overlay overlay_;
  std::vector<cv::Mat> panes_;
};

class AnnotatedVideo final : public AnnotatedWriter {
 public:
  AnnotatedVideo(const fs::path& path, const Header& header, const Overlay& overlay)
      : AnnotatedWriter(header, overlay),
        timed_(header.source.kind != SourceKind::pictures),
        video_(path, timed_ ? header.source.fps : 1, header.source.kind == SourceKind::live) {}
  std::string finish(Ending ending) override { return video_.finish(ending); }

 private:
  void write_picture(const cv::Mat& picture, const Frame& frame) override {
    video_.write(picture, timed_ ? frame.time : static_cast<double>(frame.index));
  }

  bool timed_;
  VideoWriter video_;
};

/// A numbered name gets every frame. A plain name gets the last.
class AnnotatedPictures final : public AnnotatedWriter {
 public:
  AnnotatedPictures(const fs::path& path, const Header& header, const Overlay& overlay)
      : AnnotatedWriter(header, overlay), path_(path), series_(Series::parse(path)) {
    if (series_)
      files_.emplace(series_->folder, series_->prefix, series_->files(), OutputSet::Stale::set_aside);
    else
      single_.emplace(path);
  }

  std::string finish(Ending ending) override {
    if (files_) return files_->commit(ending);
    if (last_.empty()) return "";
    single_->write(encoded(last_));
    return single_->commit(ending);
  }

 private:
  std::string encoded(const cv::Mat& picture) const {
    std::vector<uchar> bytes;
    cv::imencode(extension_of(path_).starts_with(".jp") ? ".jpg" : ".png", picture, bytes);
    return {bytes.begin(), bytes.end()};
  }

  void write_picture(const cv::Mat& picture, const Frame& frame) override {
    if (files_)
      write_file(files_->place(series_->file(frame.index)), encoded(picture));
    else
      last_ = picture;
  }

  fs::path path_;
  std::optional<Series> series_;
  std::optional<OutputSet> files_;
  std::optional<OutputFile> single_;
  cv::Mat last_;
};

}  // namespace

std::vector<Format> all_formats(const Overlay& overlay) {
  std::vector<Format> formats = data_formats();
  formats.push_back({"mp4",
                     {".mp4", ".mov", ".mkv"},
                     "Annotated video",
                     false,
                     [=](const fs::path& path, const Header& header) {
                       return std::make_unique<AnnotatedVideo>(path, header, overlay);
                     },
                     false,
                     true});
  formats.push_back({"png",
                     {".png", ".jpg", ".jpeg"},
                     "Annotated picture",
                     false,
                     [=](const fs::path& path, const Header& header) {
                       return std::make_unique<AnnotatedPictures>(path, header, overlay);
                     },
                     false,
                     true});
  return formats;
}

}  // namespace posescope
