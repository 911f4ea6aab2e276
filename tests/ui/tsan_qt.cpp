// Qt is not built with ThreadSanitizer, which therefore can't see the order that Qt's queues, pools and futures
// promise. The linker sends those calls through here. Each `WRAPPED_` is a symbol, and is defined only in such a build.
#ifdef WRAPPED_INVOKE
#include <QCoreApplication>
#include <QThreadPool>
#include <sanitizer/tsan_interface.h>

namespace {

char queue, futures;

class Receiving final : public QObject {
  bool eventFilter(QObject*, QEvent* event) override {
    const QEvent::Type type = event->type();
    if (type == QEvent::MetaCall || type == QEvent::DeferredDelete || type == QEvent::FutureCallOut)
      __tsan_acquire(&queue);
    return false;
  }
};

void watch_the_queue() {
  static Receiving receiving;
  QCoreApplication::instance()->installEventFilter(&receiving);
}

/// It runs after it was started, and ends before its pool does.
struct Task final : QRunnable {
  QThreadPool* pool;
  std::function<void()> work;

  void run() override {
    __tsan_acquire(this);
    std::exchange(work, {})();
    __tsan_release(pool);
  }
};

}  // namespace

Q_COREAPP_STARTUP_FUNCTION(watch_the_queue)

bool really_invoke(QObject*, void*, Qt::ConnectionType, void*) asm("__real_" WRAPPED_INVOKE);
bool invoke(QObject*, void*, Qt::ConnectionType, void*) asm("__wrap_" WRAPPED_INVOKE);
void start(QThreadPool*, std::function<void()>, int) asm("__wrap_" WRAPPED_START);
void really_end(QThreadPool*) asm("__real_" WRAPPED_END);
void end(QThreadPool*) asm("__wrap_" WRAPPED_END);
void really_report(void*, int, int) asm("__real_" WRAPPED_REPORT);
void report(void*, int, int) asm("__wrap_" WRAPPED_REPORT);
bool really_let_go(void*) asm("__real_" WRAPPED_LET_GO);
bool let_go(void*) asm("__wrap_" WRAPPED_LET_GO);

bool invoke(QObject* receiver, void* slot, Qt::ConnectionType type, void* result) {
  __tsan_release(&queue);
  return really_invoke(receiver, slot, type, result);
}

void start(QThreadPool* pool, std::function<void()> work, int priority) {
  auto* task = new Task;
  task->pool = pool;
  task->work = std::move(work);
  __tsan_release(task);
  pool->start(task, priority);
}

void end(QThreadPool* pool) {
  really_end(pool);
  __tsan_acquire(pool);
}

void report(void* future, int first, int last) {
  __tsan_release(&queue);
  really_report(future, first, last);
}

/// The last owner of a future's results comes after all the others.
bool let_go(void* future) {
  __tsan_release(&futures);
  const bool has_other_owners = really_let_go(future);
  if (!has_other_owners) __tsan_acquire(&futures);
  return has_other_owners;
}
#endif
