#pragma once

#include "commands.h"
#include "evaluation/coco_evaluator.h"
#include "measure/profile.h"

// What `bench`, `eval` and `validate` measure. Their tables, their JSON and the report are all made from these.
namespace posescope::app {

struct TimedLane {
  TimedLane(Lane& lane, const FrameOptions& options);

  LaneInfo info;
  std::string kernels;
  std::optional<double> reduced_share;
  int threads;
  std::vector<double> network_ms, frame_ms;

  std::string title() const;
  std::string kernels_text() const { return kernels + (info.caveat.empty() ? "" : "; " + info.caveat); }
  /// Adds the kernels, and whatever must be said beside the time.
  void add_how_it_ran(OrderedJson& json) const;
  /// Adds a line if the p95 frame time is over the budget.
  void check_budget(double budget, std::vector<std::string>& failures) const;
};

struct BenchLane : TimedLane {
  double load_ms = 0, gflop = 0;
  std::optional<Placement> placement{};
  std::vector<std::pair<std::string, std::vector<double>>>
      paths{};  // Other ways to call the network, with their times.
  std::optional<Profile> profile{};
};

struct ScoredLane : TimedLane {
  Accuracy accuracy{};  // Its shares are rounded, as they are printed and held against the limits.
  Interval interval{};
  std::vector<double> resampled_aps{};
  std::vector<int> joints{};  // The labels have these.
};

/// Says what the lanes were scored on.
struct LabelBasis {
  size_t pictures = 0;
  int64_t people = 0;
  std::vector<std::string> missed;
  bool labelled_boxes = false;

  bool operator==(const LabelBasis&) const = default;
  const char* search() const { return labelled_boxes ? "in their labelled boxes" : "found by each lane's own search"; }
};

struct Scores {
  LabelBasis basis;
  int64_t ignored = 0;
  std::vector<ScoredLane> lanes{};
  std::vector<std::string> failures{};
};

// Each takes these lanes, whatever models and backends the options name.
std::vector<BenchLane> bench_lanes(const std::vector<LaneSpec>& specs, const BenchOptions& options);
Scores score_lanes(const std::vector<LaneSpec>& specs, const EvalOptions& options);
Validation compare_lanes(const std::array<LaneSpec, 2>& specs, const ValidateOptions& options);

OrderedJson json_of(const BenchLane& lane);
OrderedJson json_of(const ScoredLane& lane);
OrderedJson json_of(const Validation& validation, const std::array<LaneSpec, 2>& lanes, bool with_all_layers);

OrderedJson machine_json();
std::string describe_machine(int threads);

/// These give `p50`, `p95` and `p99`, or null and "" without samples.
OrderedJson percentiles_json(const std::vector<double>& samples);
std::string percentiles_text(const std::vector<double>& samples);

/// Says the failures, and returns the exit status.
int status_after(const std::vector<std::string>& failures);

}  // namespace posescope::app
