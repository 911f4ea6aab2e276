#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "live/session_view.h"
#include "media/video_writer.h"
#include "results/privacy.h"

namespace posescope {

/// Saves live frames as a plain video, and their results as a .jsonl beside it, on its own thread.
class Recorder {
 public:
  /// Records the source and the working lanes of this view.
  Recorder(const fs::path& video, const SessionView& view, Privacy privacy = Privacy::off);
  ~Recorder();

  /// Queues a result, and never waits. If the disk or the encoder can't keep up, the frame is left out and the video
  /// keeps its true speed. A result of any other source or lane is left out too.
  void add(Result result, Origin origin);

  /// The privacy applies to the frames that are added from now on.
  void set_privacy(Privacy privacy);

  /// Tells whether the source and the lanes are still those that it began with.
  bool fits(const SessionView& view) const;

  /// Writes what is queued and closes both files. Returns what went wrong, or "".
  std::string finish();

  bool failed();

  /// After `finish`, this counts the frames that were left out.
  int64_t dropped() const { return dropped_; }

  /// After `finish`, this tells whether there are files. They play up to the fault if there was one.
  bool kept_anything() const { return !written_.empty(); }

 private:
  struct Written {
    Frame frame;   // This has the frame's number and time in the recording.
    double scale;  // The scale is under 1 if the source has grown since the start.
  };

  void run();
  void write(Result result, Privacy privacy);

  const int64_t source_number_;
  std::vector<int64_t> all_lanes_, recorded_lanes_;  // These are the lanes' ids.
  Header header_;
  VideoWriter video_;
  std::unique_ptr<Writer> results_;
  std::map<double, Written> written_;  // The key is the moment of capture.
  Frame last_;                         // This is the last frame as the source numbered and timed it.
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::pair<Result, Privacy>> queue_;
  Privacy privacy_;
  double offered_ = -INFINITY, left_out_ = -INFINITY;  // The last such frames were captured then.
  int64_t dropped_ = 0;
  bool finishing_ = false;
  std::string fault_;
  std::thread thread_;
};

}  // namespace posescope
