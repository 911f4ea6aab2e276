#include "offline/frame_loop.h"

#include <future>

#include "base/error.h"

namespace posescope {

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
                    const Warn& tell) {
  const bool live = source.info.kind == SourceKind::live;
  const auto read_next = [&] {
    return std::async(source.gains_by_reading_ahead() ? std::launch::async : std::launch::deferred, [&] {
      std::optional<Frame> frame = source.read();
      while (frame && !period.begun(frame->time)) frame = source.read();
      return frame && period.over(frame->time) ? std::nullopt : frame;
    });
  };
  const auto finish = [&](Writer& writer, Ending ending) {
    if (const std::string note = writer.finish(ending); !note.empty()) tell(note);
  };
  int64_t done = 0;
  size_t finished = 0;
  bool reading = false;
  try {
    if (period.start > 0) source.skip_to(period.start);
    Next next = Next::go_on;
    for (auto coming = read_next(); next == Next::go_on; next = after_frame(++done)) {
      reading = true;
      std::optional<Frame> frame;
      try {
        frame = coming.get();
      } catch (const Cancelled&) {
        next = Next::interrupt;
      }
      reading = false;
      if (!frame) break;
      coming = read_next();
      for (Result& result : process(*frame)) {
        round_as_saved(result);
        for (const auto& writer : writers) writer->write(result);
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
