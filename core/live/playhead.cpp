#include "live/playhead.h"

#include <algorithm>
#include <cstdlib>

namespace posescope {
namespace {

constexpr int64_t short_jump = 3;                     // Ids survive a jump of up to this many frames.
constexpr double too_late = 0.5, longest_delay = 10;  // These are in seconds.

}  // namespace

void Playhead::request(int64_t index) {
  state_ = State::requested;
  target_ = index;
}

Playhead::Move Playhead::move() {
  if (state_ != State::requested) return {};
  state_ = State::fetching;
  return {.requested = target_,
          .seeks = past_end_ || target_ != shown_ + 1,
          .cuts = past_end_ || std::abs(target_ - shown_) > short_jump};
}

void Playhead::arrive(int64_t index) {
  shown_ = index;
  past_end_ = false;
  if (state_ == State::fetching) state_ = State::rolling;
}

void Playhead::run_out(int64_t frames, bool playing, int64_t again) {
  past_end_ = true;
  if (state_ == State::requested) return;
  request(state_ == State::fetching && !playing ? std::min(target_, frames) - 1
                                                : std::max<int64_t>(0, std::min(again, frames - 1)));
}

double Pacer::delay(double time, double now) {
  if (!start_) start_ = now - time;
  const double early = *start_ + time - now;
  if (early < -too_late) restart();  // Decoding can't keep up, so play on from here.
  return std::clamp(early, 0.0, longest_delay);
}

}  // namespace posescope
