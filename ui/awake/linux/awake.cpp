#include "awake/awake.h"

#include <QDBusConnection>
#include <QDBusMessage>

namespace posescope {

Wakefulness keep_program_awake() { return {}; }

/// The desktop ends an inhibition when its connection closes, so each has a connection of its own.
Wakefulness keep_screen_awake() {
  static int connections = 0;
  const QString name = QString("awake-%1").arg(++connections), service = "org.freedesktop.ScreenSaver";
  QDBusMessage inhibit = QDBusMessage::createMethodCall(service, "/org/freedesktop/ScreenSaver", service, "Inhibit");
  inhibit << "posescope"
          << "Presenting";
  QDBusConnection::connectToBus(QDBusConnection::SessionBus, name).send(inhibit);
  return {new QString(name), [](const QString* held) {
            QDBusConnection::disconnectFromBus(*held);
            delete held;
          }};
}

}  // namespace posescope
