#pragma once

#include "measure/clip.h"
#include "measure/figures.h"
#include "report/page.h"

namespace posescope::app {

struct ReportLane {
  LaneSpec spec;
  std::string name;
  LaneSpec counterpart{};
  std::string against{};  // The counterpart's name, or "" if there is none.
  std::optional<Validation> agreement{};
  std::string not_compared{}, stops{};  // Each gives the reason, or is "".
};

/// A lane that does not stop.
struct MeasuredLane : ReportLane {
  BenchLane timing;
  std::optional<ScoredLane> scores{};
};

struct ReportLabels {
  std::string fingerprint;
  LabelBasis basis{};

  bool operator==(const ReportLabels&) const = default;
};

struct Report {
  std::string source;
  std::vector<MeasuredLane> lanes{};
  std::vector<ReportLane> stopped{};
  std::optional<ReportLabels> labels{};
  Clip clip{};
  Privacy privacy = Privacy::off;
};

struct Choice {
  const MeasuredLane* lane = nullptr;  // It is null if none can be recommended.
  std::string reason{};
  std::vector<std::string> others{};  // A sentence on each lane that was passed over.
  std::string code{};
};

/// Returns why a lane can't be chosen whatever its figures, or "".
std::string objection_to(const MeasuredLane& lane);

/// Chooses the fastest of the lanes that are as good as the best by the labels, or as the first without any.
Choice choose(const Report& report);

/// Returns the median time of a frame, with a word if it is not the real one.
std::string frame_time_text(const TimedLane& lane);

/// Adds the section on the clip to the page, and its findings to those.
void add_clip(const Report& report, Page& page, std::vector<Page::Paragraph>& findings);

/// Holds those figures of an earlier report that are set against the new ones.
struct Baseline {
  struct Lane {
    std::string name, backend;
    int threads;
    Percentiles network_ms, frame_ms;
    std::string verdict{};  // This is "" for a lane that was not compared.
    double ap = 0;
    std::vector<double> resampled_aps{};  // These are empty for a lane that was not scored.
  };

  std::string processor, source;
  std::vector<Lane> lanes{};
  std::optional<ReportLabels> labels{};
};

OrderedJson json_of(const Report& report);
Baseline read_baseline(const std::string& path);

Page report_page(const Report& report, const std::optional<Baseline>& baseline);

}  // namespace posescope::app
