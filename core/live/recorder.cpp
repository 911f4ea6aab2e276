#include "live/recorder.h"

#include <algorithm>

#include "base/unlocked.h"
#include "results/formats/formats.h"

namespace posescope {
namespace {

constexpr size_t waiting_frames = 20;  // A kill would lose the frames that wait.

}  // namespace

Recorder::Recorder(const fs::path& video, const SessionView& view, Privacy privacy)
    : source_number_(view.player.source_number),
      header_(view.header()),
      video_(video, header_.source.fps, true),
      privacy_(privacy) {
  for (const LaneView& lane : view.lanes) all_lanes_.push_back(lane.id);
  for (const LaneView* lane : view.working_lanes()) recorded_lanes_.push_back(lane->id);
  const Output results{fs::path(video).replace_extension(".jsonl").string(), ""};
  check_outputs({{video.string(), "jsonl"}, results}, data_formats(), header_.source, 1);
  header_.source = made_from(header_.source, video, playable_size(view.main_lane().result->frame.size()));
  header_.may_be_followed = true;
  results_ = jsonl_format().open(results.path, header_);
  thread_ = std::thread([this] { run(); });
}

Recorder::~Recorder() { finish(); }

void Recorder::add(Result result, Origin origin) {
  const auto lane = std::ranges::find(recorded_lanes_, origin.lane_id);
  if (origin.repeats || origin.source_number != source_number_ || lane == recorded_lanes_.end()) return;
  result.lane = static_cast<int>(lane - recorded_lanes_.begin());
  const std::lock_guard lock(mutex_);
  // A frame's first result decides for all its lanes, so that none is recorded as having seen nobody.
  if (result.frame.captured > offered_) {
    offered_ = result.frame.captured;
    if (queue_.size() >= waiting_frames * recorded_lanes_.size()) {
      left_out_ = offered_;
      ++dropped_;
    }
  }
  if (result.frame.captured != left_out_) queue_.emplace_back(std::move(result), privacy_);
  wake_.notify_all();
}

void Recorder::set_privacy(Privacy privacy) {
  const std::lock_guard lock(mutex_);
  privacy_ = privacy;
}

bool Recorder::fits(const SessionView& view) const {
  return view.player.source_number == source_number_ && std::ranges::equal(view.lanes, all_lanes_, {}, &LaneView::id);
}

bool Recorder::failed() {
  const std::lock_guard lock(mutex_);
  return !fault_.empty();
}

std::string Recorder::finish() {
  {
    const std::lock_guard lock(mutex_);
    finishing_ = true;
  }
  wake_.notify_all();
  if (thread_.joinable()) thread_.join();
  return fault_;
}

void Recorder::write(Result result, Privacy privacy) {
  const Frame& frame = result.frame;
  if (written_.empty() || frame.captured > last_.captured) {
    Frame next;
    if (!written_.empty()) {
      // A loop, a seek or a pause counts as one frame.
      const double seconds = frame.time - last_.time;
      const bool continuous = seconds > 0 && seconds < frame.captured - last_.captured + 0.5;
      const Frame& before = written_.rbegin()->second.frame;
      const double frame_seconds = header_.source.fps > 0 ? 1 / header_.source.fps : 1;
      next = {.index = before.index + 1, .time = before.time + (continuous ? seconds : frame_seconds)};
    }
    written_[frame.captured] = {next, video_.write(private_picture(result, privacy), next.time)};
    if (written_.size() > 1000) written_.erase(written_.begin());
    last_ = {.time = frame.time, .captured = frame.captured};
  }
  if (const auto found = written_.find(frame.captured); found != written_.end()) {
    const auto& [recorded, scale] = found->second;
    result.frame = recorded;
    for (Detection& person : result.people) {
      if (scale != 1) rescale(person, static_cast<float>(scale));
    }
    results_->write(result);
  }
}

void Recorder::run() {
  std::unique_lock lock(mutex_);
  try {
    while (true) {
      wake_.wait(lock, [&] { return finishing_ || !queue_.empty(); });
      if (queue_.empty()) break;
      auto next = std::move(queue_.front());
      queue_.pop_front();
      unlocked(lock, [&] { write(std::move(next.first), next.second); });
    }
    if (written_.empty()) throw std::runtime_error("nothing was recorded: no frame was played");
  } catch (const std::exception& error) {
    fault_ = error.what();
  }
  if (written_.empty()) return;
  // Whatever went wrong, what has been written can't be had again.
  const Ending ending = fault_.empty() ? Ending::whole : Ending::partial;
  const auto finish_file = [&](auto& file) {
    std::string news;
    try {
      const std::string note = unlocked(lock, [&] { return file.finish(ending); });
      if (ending == Ending::partial) news = note;
    } catch (const std::exception& error) {
      news = error.what();
    }
    fault_ += (fault_.empty() || news.empty() ? "" : ". ") + news;
  };
  finish_file(video_);
  finish_file(*results_);
}

}  // namespace posescope
