#include "offline/result_overlay.h"

#include "base/error.h"
#include "base/json.h"
#include "base/series.h"

namespace posescope {

std::optional<Frame> read_frame(Source& source, std::optional<int64_t> index, const ResultFile* known) {
  if (source.info.kind != SourceKind::video) known = nullptr;
  const std::optional<double> time = index && known != nullptr ? known->time_of(*index) : std::nullopt;
  if (time)
    source.seek_known(*index, *time);
  else if (index)
    source.seek(*index);
  std::optional<Frame> frame = source.read();
  if (frame && known != nullptr) frame->index = known->frame_at(frame->time).value_or(frame->index);
  return frame;
}

ResultOverlay::ResultOverlay(std::shared_ptr<const ResultFile> saved, const SourceInfo& source, const Warn& warn)
    : result_file(std::move(saved)) {
  const Header& header = result_file->header;
  const std::string& digest = header.source.fingerprint.digest;
  const bool is_series = source.files.size() > 1 && has_picture_extension(source.files[0]);
  by_time_ = source.kind == SourceKind::video && !is_series && (digest.empty() || digest == source.fingerprint.digest);
  if (source.kind == SourceKind::pictures && header.source.kind == SourceKind::pictures && source.files.size() > 1) {
    numbers_.emplace();
    for (const int64_t frame : result_file->frames())
      numbers_->emplace(to_text(result_file->results(frame)[0].frame.file), frame);
    return;
  }
  const cv::Size2d made = header.source.size, found = source.size;
  // A video that we wrote is padded to an even size.
  if (made.empty() || (std::abs(found.width - made.width) <= 1 && std::abs(found.height - made.height) <= 1)) return;
  side_by_side_ = source.kind == SourceKind::pictures &&
                  found == cv::Size2d(made.width * static_cast<double>(header.lanes.size()), made.height);
  if (side_by_side_) return;
  const std::string sizes = fmt::format("{} is {}×{}, but the results were made from {}×{}", source.name, found.width,
                                        found.height, made.width, made.height);
  scale_ = static_cast<float>(found.width / made.width);
  if (std::abs(made.height * scale_ - found.height) > 2 + found.height / 100) fail("{}, which is another shape", sizes);
  warn(sizes + ", so they are scaled to fit");
}

std::vector<Result> ResultOverlay::results(Frame frame) const {
  if (by_time_)
    frame.index = result_file->frame_at(frame.time).value_or(frame.index);
  else if (!frame.still)
    frame.time = result_file->time_of(frame.index).value_or(frame.time);
  std::vector<Result> all;
  if (!numbers_) all = result_file->results(frame.index);
  // The name is compared as JSON, since that is how a name that isn't UTF-8 was saved.
  if (numbers_ && numbers_->contains(to_text(frame.file)))
    all = result_file->results(numbers_->at(to_text(frame.file)));
  all.resize(result_file->header.lanes.size());
  for (int lane = 0; Result & result : all) {
    result.frame = frame;
    if (const int width = frame.image.cols / static_cast<int>(all.size()); side_by_side_)
      result.frame.image = frame.image.colRange(lane * width, (lane + 1) * width);
    result.parts = result_file->header.lanes[lane].parts;
    result.lane = lane++;
    for (Detection& person : result.people) {
      if (scale_ != 1) rescale(person, scale_);
    }
  }
  return all;
}

}  // namespace posescope
