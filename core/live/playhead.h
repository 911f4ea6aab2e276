#pragma once

#include <cstdint>
#include <optional>

namespace posescope {

/// Decides which frame of a source is read next. It starts with a request for the first.
class Playhead {
 public:
  /// Says what to do for the next frame.
  struct Move {
    std::optional<int64_t> requested;  // This frame is shown at once, even while paused.
    bool seeks = false;                // The frame is not the one that the source would give next.
    bool cuts = false;                 // The frame is too far from the last for people to keep their ids.
  };

  void request(int64_t index);
  bool is_rolling() const { return state_ == State::rolling; }
  bool has_request() const { return state_ == State::requested; }

  /// Returns the frame that a skip counts from: the one shown, or the one that is still being sought.
  int64_t aim() const { return state_ == State::rolling ? shown_ : target_; }

  /// Each move ends in `arrive` or in `run_out`. A request that comes in between stands.
  Move move();
  void arrive(int64_t index);

  /// Notes that there was no frame. Playing goes on from `again`, and a paused seek falls back to the frame before.
  void run_out(int64_t frames, bool playing, int64_t again = 0);

 private:
  enum class State { rolling, requested, fetching };

  State state_ = State::requested;
  int64_t target_ = 0, shown_ = -1;
  bool past_end_ = false;
};

/// Spaces frames in real time.
class Pacer {
 public:
  /// Returns the seconds to wait before showing the frame of this time.
  double delay(double time, double now);

  /// The next frame is due at once, and the rest count from it.
  void restart() { start_.reset(); }

 private:
  std::optional<double> start_;  // This is the moment at which the source's time 0 is due.
};

}  // namespace posescope
