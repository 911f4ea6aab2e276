#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "live/playhead.h"
#include "offline/result_overlay.h"

namespace posescope {

/// Says how a video plays.
struct PlayMode {
  int64_t first = 0, last = INT64_MAX;  // These are the in and out points.
  bool loops = true;
  double speed = 1;

  bool operator==(const PlayMode&) const = default;
};

struct PlayerStatus {
  enum class State { empty, opening, ready, failed };

  State state = State::empty;
  int64_t source_number = 0;  // This counts the sources that were opened.
  SourceSpec spec;
  std::string message;  // This says why the source failed.
  std::string notice;   // This is the last warning.
  SourceInfo source;
  std::shared_ptr<const ResultOverlay> result_overlay;  // This is set while the player replays results.
  std::string results_digest;                           // This is `whole_digest_of` their file.
  SourceSpec frames_from;                               // This is the source of those results, and otherwise `spec`.
  fs::path unlocated_results;  // The last attempt was to open these results, and their source was not found.
  int64_t attempts = 0;        // This counts the calls of `open`.
  PlayMode mode;
  bool playing = true;
  bool settled = true;  // Every frame that was asked for has been delivered.

  /// Returns the out point, or else the source's end if that is known.
  int64_t last_frame() const {
    return source.kind == SourceKind::live || source.frames == 0 ? mode.last : std::min(mode.last, source.frames - 1);
  }
};

struct OpenOptions {
  CameraMode camera_mode{};
  fs::path located{};  // The user says that this file is the source of the results.
  bool paused = false;
  std::optional<FrameRange> range{};  // Without this, results open with the in and out points that were saved.
  bool keep_present = false;  // If the new source can't be opened, the present one plays on, and the fault is a notice.
};

struct Delivery {
  Frame frame;
  int64_t source_number = 0;
  int64_t segment = 0;  // This changes at a jump, a new picture or a reconnection.
  int64_t number = 0;   // This counts the frames, whose own numbers recur when a video loops. A repetition keeps it.
  double interval = 0;  // The next frame is due in about this many seconds, or 0 if that isn't known.
  bool live = false;
};

/// Reads a source on its own thread, in real time: videos loop unless told not to, and cameras are drained and
/// reconnected. No call waits for the source.
class Player {
 public:
  /// `deliver` runs on the player's thread. `changed` runs on any, and must not call the player.
  Player(std::function<void(const Delivery&)> deliver, std::function<void()> changed);
  ~Player();

  /// Plays a source, or replays a .jsonl file over its source.
  void open(const SourceSpec& spec, const OpenOptions& options = {});
  void set_playing(bool playing);
  void set_mode(const PlayMode& mode);
  void seek(int64_t index);
  /// Delivers the last frame once more, unless another comes first.
  void repeat();

  /// Numbers and seeks this source's frames by these results, as far as they reach.
  void number_by(std::shared_ptr<const ResultFile> results, int64_t source_number);

  /// Pauses, and moves by this many frames.
  void skip(int frames);

  PlayerStatus status() const;
  /// Returns the frame that is being sought, or else the last one that was delivered.
  int64_t position() const;

 private:
  using Lock = std::unique_lock<std::mutex>;

  void run();

  /// `replaced` is cancelled once another source is asked for, or the player ends.
  void open_requested(std::unique_ptr<Source>& source, const CancelToken& replaced, Lock& lock);
  void go_back(Source& source, const std::string& fault);
  void play(Source& source, const CancelToken& replaced, Lock& lock);
  std::optional<Frame> read(Source& source, const Playhead::Move& move, Lock& lock);
  void deliver_last(Lock& lock);

  std::function<void(const Delivery&)> deliver_;
  std::function<void()> changed_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  PlayerStatus status_;
  OpenOptions open_options_;
  std::optional<PlayerStatus> kept_;  // The player goes back to this if the source that is being opened fails.
  std::shared_ptr<const ResultFile> numbering_;
  CancelToken replaced_;
  Playhead playhead_;
  int64_t segment_ = 0;
  Delivery last_;
  bool must_repeat_ = false, delivering_ = false, stopping_ = false;
  std::thread thread_;
};

}  // namespace posescope
