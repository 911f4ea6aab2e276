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

/// Writes the results of every frame of the period, finishes the writers, and returns the count. `after_frame` is told
/// the count so far, and `tell` what the writers have to say. A fault keeps what a live source gave, which can't be had
/// again.
int64_t process_all(Source& source, Period period, const FrameProcessor& process,
                    std::span<const std::unique_ptr<Writer>> writers, const std::function<Next(int64_t)>& after_frame,
                    const Warn& tell);

/// Returns a writer that only does this in the end. So it is also done after an interrupt, or if the source breaks off.
Writers at_the_end(std::function<void(Ending)> finish);

}  // namespace posescope
