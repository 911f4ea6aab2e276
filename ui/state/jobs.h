#pragma once

#include <QThreadPool>

#include "base/callbacks.h"
#include "base/cancel.h"

namespace posescope {

/// The window's one way to do long work. `work` runs on another thread, and all else on the GUI thread.
class Jobs {
 public:
  using Failed = std::function<void(const std::string& fault)>;

  Jobs();
  /// Abandons the jobs, and waits. One that must not be lost pays no heed to its token.
  ~Jobs() { abandon(); }

  /// `work` takes a `CancelToken` and a `Progress`, which throws once it is cancelled. `done` gets what it returns,
  /// `failed` what it throws, and `told` its progress.
  template <class Work, class Done>
  void start(Work work, Done done, Failed failed, Progress told = ignore_progress) {
    const auto run = [work = std::move(work), done](const CancelToken& cancel, const Progress& progress) -> News {
      return std::bind_front(done, work(cancel, progress));
    };
    launch(run, std::move(failed), std::move(told));
  }

  /// Asks the jobs so far to stop. Their outcomes are still heard.
  void cancel() { std::exchange(cancel_, {}).cancel(); }
  /// Cancels them, and nothing more is heard of them.
  void abandon();

 private:
  using News = std::function<void()>;
  void launch(std::function<News(const CancelToken&, const Progress&)> work, Failed failed, Progress told);

  CancelToken cancel_;
  QObject watchers_;
  QThreadPool threads_;
};

}  // namespace posescope
