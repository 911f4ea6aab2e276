#include "hindsight/backward_reader.h"

#include "base/error.h"
#include "media/fingerprint.h"

namespace posescope {
namespace {

// Each run is decoded from the key frame before it, so long runs save time. Those are at most 250 frames apart in most
// videos.
constexpr int64_t most_bytes = int64_t{256} << 20, most_frames = 250;

}  // namespace

BackwardReader::BackwardReader(SourceSpec source, const ResultFile& known, Warn warn)
    : spec_(std::move(source)), known_(known), warn_(std::move(warn)), numbers_(known.frames()) {}

std::optional<Frame> BackwardReader::read(int64_t index) {
  try {
    if (index < first_tried_) decode_up_to(index);
  } catch (const Error& error) {
    warn_(fmt::format("nobody was followed backwards from frame {} on: {}", index, error.what()));
    first_tried_ = 0;
  }
  while (!held_.empty() && held_.back().index > index) held_.pop_back();
  if (held_.empty() || held_.back().index != index) return std::nullopt;
  return held_.back();
}

void BackwardReader::decode_up_to(int64_t index) {
  held_.clear();
  if (!source_) {
    source_ = open_source(spec_, ignore_warning);
    require_same_source(known_.header.source, source_->info);
  }
  const int64_t frame_bytes = int64_t{3} * known_.results(index).at(0).frame.size().area();
  const int64_t count = std::clamp<int64_t>(most_bytes / frame_bytes, 1, most_frames);
  const int64_t place = std::ranges::lower_bound(numbers_, index) - numbers_.begin();
  first_tried_ = numbers_[std::max<int64_t>(0, place + 1 - count)];
  source_->seek_known(first_tried_, known_.time_of(first_tried_).value());
  const Period wanted{known_.time_of(first_tried_).value(), known_.time_of(index).value()};
  while (std::optional<Frame> frame = source_->read()) {
    const std::optional<int64_t> number = known_.frame_at(frame->time);
    frame->index = number.value_or(frame->index);
    frame->time = known_.time_of(frame->index).value_or(frame->time);
    if (number && wanted.begun(frame->time)) held_.push_back(*frame);
    if (wanted.over(frame->time)) break;
  }
}

}  // namespace posescope
