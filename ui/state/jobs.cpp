#include "state/jobs.h"

#include <QFutureWatcher>
#include <QPromise>

#include "base/assign_if_changed.h"

namespace posescope {

Jobs::Jobs() { threads_.setMaxThreadCount(INT_MAX); }  // No job waits for another.

void Jobs::abandon() {
  cancel();
  for (QObject* watcher : watchers_.children()) {
    watcher->disconnect(&watchers_);
    watcher->deleteLater();
  }
}

void Jobs::launch(std::function<News(const CancelToken&, const Progress&)> work, Failed failed, Progress told) {
  const auto promise = std::make_shared<QPromise<News>>();
  auto* watcher = new QFutureWatcher<News>(&watchers_);
  QObject::connect(watcher, &QFutureWatcherBase::resultReadyAt, &watchers_,
                   [watcher](int i) { watcher->resultAt(i)(); });
  QObject::connect(watcher, &QFutureWatcherBase::finished, watcher, &QObject::deleteLater);
  watcher->setFuture(promise->future());
  promise->start();
  threads_.start(
      [promise, cancel = cancel_, work = std::move(work), failed = std::move(failed), told = std::move(told)] {
        std::pair<std::string, int> last;
        const Progress progress = [&](const std::string& activity, double fraction) {
          cancel.throw_if_cancelled();
          if (assign_if_changed(last, std::pair(activity, qRound(1000 * fraction))))
            promise->addResult(News(std::bind_front(told, activity, fraction)));
        };
        try {
          promise->addResult(work(cancel, progress));
        } catch (const std::exception& error) {
          promise->addResult(News(std::bind_front(failed, std::string(error.what()))));
        }
        promise->finish();
      });
}

}  // namespace posescope
