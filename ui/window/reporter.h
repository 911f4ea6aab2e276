#pragma once

#include "media/held_frames.h"
#include "window/exporter.h"

namespace posescope {

struct ReportRequest {
  SourceSpec source;
  std::vector<LaneSpec> lanes;
  PoseOptions pose;
  EngineOptions engine;
  Privacy privacy;
  fs::path output;
  std::shared_ptr<const HeldFrames> held{};  // These stand for a camera or stream.
};

/// Holds the action that writes a report on the lanes, and opens it in the browser.
class Reporter : public QObject {
 public:
  Reporter(Session& session, Exporter& exporter, const ViewState& state, QWidget* window);

  QAction* report;

  /// The report's code lies above the window's, so the program hands it in. It returns the choice, and runs in a job.
  std::function<std::string(const ReportRequest&, const Progress&)> write;

  void present(const SessionView& view);

 private:
  void ask_and_write();

  Session& session_;
  Exporter& exporter_;
  const ViewState& state_;
  QWidget* window_;
};

}  // namespace posescope
