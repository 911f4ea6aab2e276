#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "media/video_writer.h"
#include "results/result.h"

namespace posescope {

/// Saves live frames as a plain video, and their results as a .jsonl beside it, on its own thread.
class Recorder {
 public:
  Recorder(const fs::path& video, Header header);
  ~Recorder();

  /// Never waits. If the disk or the encoder can't keep up, the frame is left out and the video keeps its true speed.
  void add(const Result& result);

  /// Writes what is queued and closes both files. Returns what went wrong, or "".
  std::string finish();

  bool failed();

 private:
  void run();
  void write(Result result);

  Header header_;
  VideoWriter video_;
  std::unique_ptr<Writer> results_;
  std::map<double, Frame> written_;  // number and time in the recording, by the moment of capture
  Frame last_;                       // as the source numbered and timed it
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Result> queue_;
  bool finishing_ = false;
  std::string fault_;
  std::thread thread_;
};

}  // namespace posescope
