// Qt is not built with ThreadSanitizer, which therefore can't see that a queued call comes after its posting. The
// linker sends every such posting through here.
#include <QCoreApplication>
#include <sanitizer/tsan_interface.h>

// This is `QMetaObject::invokeMethodImpl`, as tests/CMakeLists.txt names it.
#define INVOKE "_ZN11QMetaObject16invokeMethodImplEP7QObjectPN9QtPrivate15QSlotObjectBaseEN2Qt14ConnectionTypeEPv"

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

bool really_invoke(QObject*, void*, Qt::ConnectionType, void*) asm("__real_" INVOKE);
bool invoke(QObject*, void*, Qt::ConnectionType, void*) asm("__wrap_" INVOKE);

bool invoke(QObject* receiver, void* slot, Qt::ConnectionType type, void* result) {
  __tsan_release(&queue);
  return really_invoke(receiver, slot, type, result);
}
