#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "inference/segment.h"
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
  int64_t source_number = 0;  // This counts the sources that were opened, as in `SegmentId`.
  SourceSpec spec;
  std::string message;  // This says why the source failed.
  std::string notice;   // This is the last warning.
  SourceInfo source;
  std::shared_ptr<const ResultOverlay> result_overlay;  // This is set while the player replays results.
  std::string results_digest;                           // This is `digest_of` their file.
  SourceSpec frames_from;                               // This is the source of those results, and otherwise `spec`.
  fs::path unlocated_results;  // The last attempt was to open these results, and their source was not found.
  int64_t attempts = 0;        // This counts the calls of `open`.
  PlayMode mode;
  bool playing = true;
  bool ended = false;  // In lockstep, this is set after the last frame.
};

struct OpenOptions {
  CameraMode camera_mode{};
  fs::path located{};                 // The user says that this file is the source of the results.
  std::optional<FrameRange> range{};  // Without this, results open with the in and out points that were saved.
  bool keep_present = false;  // If the new source can't be opened, the present one plays on, and the fault is a notice.
};

struct PlayerOptions {
  /// If set, exactly this many frames (or all) are delivered, as fast as they are taken.
  std::optional<int64_t> lockstep_frames;

  /// Sees each frame as it plays, on the player's thread, while its pixels are still in that core's cache.
  std::function<void(const cv::Mat&)> prepare = [](const cv::Mat&) {};
};

/// Reads a source on its own thread, in real time: videos loop unless told not to, and cameras are drained and
/// reconnected. No call waits for the source.
class Player {
 public:
  struct Delivery {
    Frame frame;
    SegmentId segment;
  };

  /// `deliver` runs on the player's thread. `changed` runs on any, and must not call the player.
  Player(PlayerOptions options, std::function<void(const Delivery&)> deliver, std::function<void()> changed);
  ~Player();

  /// Plays a source, or replays a .jsonl file over its source.
  void open(const SourceSpec& spec, const OpenOptions& options = {});
  void set_playing(bool playing);
  void set_mode(const PlayMode& mode);
  void seek(int64_t index);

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
  int64_t last_frame() const;

  PlayerOptions options_;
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
  SegmentId segment_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace posescope
