#include "offline/frame_loop.h"

#include <future>

#include "base/error.h"

namespace posescope {
namespace {

/// Reads a period's frames a batch at a time, each while the one before is processed.
class BatchReader {
 public:
  BatchReader(Source& source, Period period, size_t at_once) : source_(source), period_(period), at_once_(at_once) {
    start();
  }

  /// Returns nothing at the end. A fault is thrown once the frames before it have been returned.
  std::vector<Frame> next() {
    std::vector<Frame> frames = coming_.get();
    if (!frames.empty()) start();
    return frames;
  }

 private:
  void start() {
    const auto launch = source_.gains_by_reading_ahead() ? std::launch::async : std::launch::deferred;
    coming_ = std::async(launch, [this] { return read_batch(); });
  }

  /// Threads wait for each other at the end of a batch, so it has several turns for each, if the memory allows.
  bool is_full(const std::vector<Frame>& frames) const {
    constexpr size_t most_turns = 6, most_pixels = 32'000'000;
    if (frames.empty() || frames.size() % at_once_ != 0) return false;
    size_t pixels = 0;
    for (const Frame& frame : frames) pixels += frame.image.total();
    return at_once_ == 1 || frames.size() == most_turns * at_once_ || pixels >= most_pixels;
  }

  std::vector<Frame> read_batch() {
    std::vector<Frame> frames;
    while (!has_ended_ && !fault_ && !is_full(frames)) {
      try {
        std::optional<Frame> frame = source_.read();
        has_ended_ = !frame || period_.over(frame->time);
        if (!has_ended_ && period_.begun(frame->time)) frames.push_back(std::move(*frame));
      } catch (...) {
        fault_ = std::current_exception();
      }
    }
    if (frames.empty() && fault_) std::rethrow_exception(fault_);
    return frames;
  }

  Source& source_;
  const Period period_;
  const size_t at_once_;
  bool has_ended_ = false;
  std::exception_ptr fault_;
  std::future<std::vector<Frame>> coming_;  // It comes last, so that the reading ends before the rest is destroyed.
};

}  // namespace

Writers at_the_end(std::function<void(Ending)> finish) {
  struct Finisher final : Writer {
    std::function<void(Ending)> act;

    void write(const Result& /*result*/) override {}
    std::string finish(Ending ending) override {
      act(ending);
      return {};
    }
  };
  auto finisher = std::make_unique<Finisher>();
  finisher->act = std::move(finish);
  Writers writers;
  writers.push_back(std::move(finisher));
  return writers;
}

int64_t process_all(Source& source, Period period, const FrameProcessor& process,
                    std::span<const std::unique_ptr<Writer>> writers, const std::function<Next(int64_t)>& after_frame,
                    const Warn& tell, const Lookahead& lookahead) {
  const bool live = source.info.kind == SourceKind::live;
  const auto finish = [&](Writer& writer, Ending ending) {
    if (const std::string note = writer.finish(ending); !note.empty()) tell(note);
  };
  int64_t done = 0;
  size_t finished = 0;
  bool reading = false;
  try {
    if (period.start > 0) source.skip_to(period.start);
    Next next = Next::go_on;
    for (BatchReader reader(source, period, lookahead.at_once); next == Next::go_on;) {
      reading = true;
      std::vector<Frame> frames;
      try {
        frames = reader.next();
      } catch (const Cancelled&) {
        next = Next::interrupt;
      }
      reading = false;
      if (frames.empty()) break;
      if (frames.size() > 1) lookahead.show(frames);
      for (size_t i = 0; i < frames.size() && next == Next::go_on; ++i) {
        for (Result& result : process(frames[i])) {
          round_as_saved(result);
          for (const auto& writer : writers) writer->write(result);
        }
        next = after_frame(++done);
      }
    }
    if (done == 0) fail("{}: it has no frames{}", source.info.name, period == Period() ? "" : " in that period");
    while (finished < writers.size())
      finish(*writers[finished++], next == Next::interrupt ? Ending::partial : Ending::whole);
  } catch (const std::exception&) {
    // A camera that is unplugged has given all that it had.
    const Ending ending = reading && source.info.real_time ? Ending::whole : Ending::partial;
    while (done > 0 && (live || reading) && finished < writers.size()) {
      try {
        finish(*writers[finished++], ending);
      } catch (const std::exception& error) {
        tell(error.what());
      }
    }
    throw;
  }
  return done;
}

}  // namespace posescope
