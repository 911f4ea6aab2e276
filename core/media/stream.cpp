// This file reads network streams and pipes.
#include <condition_variable>
#include <deque>
#include <fcntl.h>
#include <mutex>
#include <thread>
#include <unistd.h>

#include "base/limits.h"
#include "media/decoder.h"

namespace posescope {
namespace {

constexpr double patience_seconds = 3;

/// The start may be long before a key frame, so more may be bad there.
constexpr int64_t most_bad_in_a_row = 90, most_bad_at_the_start = 900;

constexpr double fastest_fps = 480;

/// Takes a stream's packets as they come, on its own thread, so that a slow reader changes none of their times.
class Backlog {
 public:
  Backlog(Decoder& decoder, const Clock& clock)
      : decoder_(decoder), timed_(decoder.timed()), thread_([this, clock] { fill(clock); }) {}

  ~Backlog() {
    decoder_.stop_reading();
    {
      const std::lock_guard lock(mutex_);
      ended_ = true;
    }
    changed_.notify_all();
    thread_.join();
  }

  /// Converts a packet's stamp, or its frame's, to seconds.
  double seconds(int64_t stamp) const {
    return timed_ ? decoder_.seconds(stamp) : static_cast<double>(stamp) / AV_TIME_BASE;
  }

  /// Takes the next packet, and returns false at the end.
  bool take(AVPacket& packet) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return ended_ || !packets_.empty(); });
    if (packets_.empty() && fault_) std::rethrow_exception(fault_);
    if (packets_.empty()) return false;
    av_packet_unref(&packet);
    av_packet_move_ref(&packet, pop().get());
    changed_.notify_all();
    return true;
  }

  /// Measures the rate from the packets of the first second, before any is taken. Returns 0 if they don't tell.
  double measure_fps() {
    std::unique_lock lock(mutex_);
    const auto time_of = [&](size_t place) { return seconds(packets_[place]->dts); };
    changed_.wait(lock, [&] {
      return ended_ || full() || packets_.size() > 15 ||
             (packets_.size() > 2 && time_of(packets_.size() - 1) > time_of(0) + 1);
    });
    if (packets_.size() < 2) return 0;
    const size_t first = packets_.size() / 3, last = packets_.size() - 1;  // The first few often come in a burst.
    const double fps = static_cast<double>(last - first) / (time_of(last) - time_of(first));
    if (!(fps > 0 && fps < fastest_fps)) return 0;
    return std::abs(fps - std::round(fps)) < 0.03 * fps ? std::round(fps) : fps;
  }

  /// Counts the packets that there was no room for.
  int64_t dropped() const { return dropped_; }

 private:
  bool full() const { return bytes_ > limits::stream_backlog_bytes; }

  ffmpeg::Owned<AVPacket> pop() {
    ffmpeg::Owned<AVPacket> packet = std::move(packets_.front());
    packets_.pop_front();
    bytes_ -= packet->size + static_cast<int64_t>(sizeof(AVPacket));
    return packet;
  }

  void fill(const Clock& clock) {
    std::exception_ptr fault;
    try {
      for (ffmpeg::Owned<AVPacket> packet(av_packet_alloc()); decoder_.read(*packet); packet.reset(av_packet_alloc())) {
        if (!timed_) packet->pts = packet->dts = std::llround(clock() * AV_TIME_BASE);
        std::unique_lock lock(mutex_);
        // A stream with times of its own may be kept waiting.
        changed_.wait(lock, [&] { return ended_ || !timed_ || !full(); });
        for (; full(); ++dropped_) pop();
        bytes_ += packet->size + static_cast<int64_t>(sizeof(AVPacket));
        packets_.push_back(std::move(packet));
        changed_.notify_all();
      }
    } catch (const std::exception&) {
      fault = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    fault_ = fault;
    ended_ = true;
    changed_.notify_all();
  }

  Decoder& decoder_;
  const bool timed_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<ffmpeg::Owned<AVPacket>> packets_;
  int64_t bytes_ = 0;
  std::atomic<int64_t> dropped_ = 0;
  bool ended_ = false;
  std::exception_ptr fault_;
  std::thread thread_;
};

class Stream final : public Source {
 public:
  Stream(std::unique_ptr<Decoder> decoder, std::string name, Warn warn, const Clock& clock)
      : decoder_(std::move(decoder)),
        stated_fps_(decoder_->timed() ? decoder_->fps() : 0),
        backlog_(*decoder_, clock),
        warn_(std::move(warn)) {
    info = {.name = std::move(name),
            .kind = SourceKind::live,
            .fps = stated_fps_ > 0 && stated_fps_ < fastest_fps ? stated_fps_ : backlog_.measure_fps(),
            .real_time = true};
    first_ = next_frame();
    if (!first_) fail("the stream gives no frames");
    info.size = first_->image.size();
  }

  std::optional<Frame> read() override {
    return first_ ? std::exchange(first_, std::nullopt) : with_context(info.name, [&] { return next_frame(); });
  }

 private:
  std::optional<Frame> next_frame() {
    const int64_t rejected_before = decoder_->rejected();
    int64_t patched = 0;
    const auto bad = [&] { return decoder_->rejected() - rejected_before + patched; };
    const auto take = [&](AVPacket& packet) {
      if (bad() >= (next_ == 0 ? most_bad_at_the_start : most_bad_in_a_row))
        fail("{} frames in a row are damaged", bad());
      return backlog_.take(packet);
    };
    bool decoded = decoder_->decode(take);
    while (decoded && decoder_->patched()) {
      ++patched;
      decoded = decoder_->decode(take);
    }
    if (next_ > 0) info.damaged += bad();
    if (!decoded) return std::nullopt;
    if (backlog_.dropped() > 0 && !warned_) {
      warned_ = true;
      warn_(info.name + ": frames come faster than they are processed, so some are left out");
    }

    advance(decoder_->stamp());
    Frame frame{decoder_->picture(), next_++, time_};
    watch_size(frame, warn_);
    return frame;
  }

  /// Times always increase, though a camera's clock may start again.
  void advance(int64_t stamp) {
    const double stated = stamp == AV_NOPTS_VALUE ? NAN : backlog_.seconds(stamp);
    const double interval = stated - last_stated_;
    last_stated_ = stated;
    if (next_ == 0) return;
    if (interval > 0)
      time_ += interval;
    else if (info.fps > 0 && interval != 0)
      time_ += 1 / info.fps;
    else
      time_ += 1e-6;
  }

  std::unique_ptr<Decoder> decoder_;
  double stated_fps_;
  Backlog backlog_;
  Warn warn_;
  std::optional<Frame> first_;
  int64_t next_ = 0;
  double time_ = 0, last_stated_ = 0;
  bool warned_ = false;
};

}  // namespace

std::unique_ptr<Source> open_stream(const SourceSpec& spec, const Warn& warn, const CancelToken& cancel,
                                    const Clock& clock) {
  const std::string name = spec.shown_name();
  return with_context(name, [&]() -> std::unique_ptr<Source> {
    auto decoder = std::make_unique<Decoder>(Address{spec.text, "", patience_seconds, cancel});
    if (!decoder->endless()) return play_once(std::move(decoder), name, warn);
    return std::make_unique<Stream>(std::move(decoder), name, warn, clock);
  });
}

std::unique_ptr<Source> open_pipe(const fs::path& path, const Warn& warn, const CancelToken& cancel) {
  const bool standard = path == "/dev/stdin";
  const std::string name = standard ? "standard input" : path.string();
  const int pipe = standard ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (pipe < 0) fail_with_errno(name);
  const auto close_pipe = [](const int* descriptor) {
    close(*descriptor);
    delete descriptor;
  };
  const Address address{"pipe:", "pipe", 0, cancel, {new int(pipe), close_pipe}};
  return with_hint("A pipe can't carry an MP4 whose index is at its end; name the file, or send Matroska", [&] {
    return with_context(name, [&] { return play_once(std::make_unique<Decoder>(address), name, warn); });
  });
}

}  // namespace posescope
