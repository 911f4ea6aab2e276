#pragma once

#include <functional>
#include <span>

#include "media/source.h"
#include "results/excerpt.h"
#include "results/result.h"

namespace posescope {

using FrameProcessor = std::function<std::vector<Result>(const Frame&)>;

/// Says what to do after a frame.
enum class Next { go_on, enough, interrupt };

/// Lets a processor work on several frames at once. It is shown some multiple of that many before it gets each of them.
struct Lookahead {
  size_t at_once = 1;
  std::function<void(std::span<const Frame>)> show{};
};

/// Writes the results of every frame of the period, finishes the writers, and returns the count. `after_frame` is told
/// the count so far, and `tell` what the writers have to say. A fault keeps what a live source gave, which can't be had
/// again.
int64_t process_all(Source& source, Period period, const FrameProcessor& process,
                    std::span<const std::unique_ptr<Writer>> writers, const std::function<Next(int64_t)>& after_frame,
                    const Warn& tell, const Lookahead& lookahead = {});

/// Returns a writer that only does this in the end. So it is also done after an interrupt, or if the source breaks off.
Writers at_the_end(std::function<void(Ending)> finish);

}  // namespace posescope
