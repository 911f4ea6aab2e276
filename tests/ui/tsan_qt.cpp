// Qt is not built with ThreadSanitizer, which therefore can't see that a queued call comes after its posting. The
// linker sends every such posting through here.
// `WRAPPED` is the symbol of `QMetaObject::invokeMethodImpl`, and is defined only in such a build.
#ifdef WRAPPED
#include <QCoreApplication>
#include <sanitizer/tsan_interface.h>

namespace {

char queue;

class Receiving final : public QObject {
  bool eventFilter(QObject*, QEvent* event) override {
    if (event->type() == QEvent::MetaCall || event->type() == QEvent::DeferredDelete) __tsan_acquire(&queue);
    return false;
  }
};

void watch_the_queue() {
  static Receiving receiving;
  QCoreApplication::instance()->installEventFilter(&receiving);
}

}  // namespace

Q_COREAPP_STARTUP_FUNCTION(watch_the_queue)

bool really_invoke(QObject*, void*, Qt::ConnectionType, void*) asm("__real_" WRAPPED);
bool invoke(QObject*, void*, Qt::ConnectionType, void*) asm("__wrap_" WRAPPED);

bool invoke(QObject* receiver, void* slot, Qt::ConnectionType type, void* result) {
  __tsan_release(&queue);
  return really_invoke(receiver, slot, type, result);
}
#endif
