#pragma once

#include <QAction>

#include "live/jobs.h"
#include "live/session_view.h"
#include "results/formats/osc.h"

namespace posescope {

/// Sends each lane's results over OSC as they come. Looking up the host can take long, so jobs do the sending.
class OscSender : public QObject {
  Q_OBJECT

 public:
  explicit OscSender(QWidget* window);

  QAction* send;

  /// Starts sending to HOST:PORT or HOST:PORT/joints, with or without "osc://". Fails if the address is not like that.
  void start(const std::string& address);
  void present(const SessionView& view, bool mirror = false);

 signals:
  void said(const QString& message);

 private:
  void stop(const QString& message);
  void send_fresh();
  void tell_of_changes();

  std::shared_ptr<OscWriter> writer_;
  std::string fault_;  // The user was last told of this fault.
  std::array<std::shared_ptr<const Result>, most_lanes> newest_, sent_;
  bool busy_ = false, mirror_ = false;
  Jobs jobs_;
};

}  // namespace posescope
