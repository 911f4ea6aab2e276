#pragma once

#include <functional>
#include <future>
#include <vector>

#include "base/cancel.h"

namespace posescope {

/// Runs long work, each piece with its own thread and cancel token. Only one thread may start the jobs.
class Jobs {
 public:
  using Work = std::function<void(const CancelToken&)>;
  using Failed = std::function<void(const std::string& fault, const CancelToken&)>;

  /// Cancels them all, and waits. A job that must not be lost pays no heed to its token.
  ~Jobs();

  /// `failed` hears what `work` throws, `Cancelled` too, on the job's thread.
  CancelToken start(
      Work work, Failed failed = [](const std::string&, const CancelToken&) {});

 private:
  struct Job {
    CancelToken cancel;
    std::future<void> done;
  };
  std::vector<Job> jobs_;
};

}  // namespace posescope
