#pragma once

#include "live/session.h"
#include "results/formats/osc.h"
#include "state/jobs.h"
#include "state/view_state.h"

namespace posescope {

/// Sends each lane's results over OSC as they come. Looking up the host can take long, so a job does the sending.
class OscSender : public QObject {
  Q_OBJECT

 public:
  OscSender(Session& session, const ViewState& state, QWidget* window);
  ~OscSender() override { close(); }

  QAction* send;

  /// Starts sending to HOST:PORT or HOST:PORT/joints, with or without "osc://". Fails if the address is not like that.
  void start(const std::string& address);

  /// Sends this in place of any result of that lane that is still waiting. Any thread may call it.
  void post(const Result& result, size_t lane);

 signals:
  void said(const QString& message);

 private:
  void close();
  void stop(const QString& message);
  void post_what_is_shown();
  bool keep_sending(OscWriter& writer, const CancelToken& cancel, const Progress& tell_fault);

  Session& session_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::map<size_t, Result> waiting_;
  std::atomic<bool> mirror_;
  std::shared_ptr<void> listening_;
  Jobs jobs_;
};

}  // namespace posescope
