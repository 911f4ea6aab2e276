#pragma once

#include "base/json.h"
#include "inference/lane.h"

// The reports of `bench` and `eval` share these functions. A `lane` in JSON is one entry of a report's list of lanes.
namespace posescope::app {

OrderedJson machine_report();
std::string describe_machine(int threads);

/// Returns `p50`, `p95` and `p99`, or null without samples.
OrderedJson percentiles_json(const std::vector<double>& samples);
std::string percentiles_text(const OrderedJson& spread);

/// Returns the lane's kernels, and whatever must be said beside its time.
OrderedJson how_it_ran(Lane& lane);
std::string kernels_text(const OrderedJson& lane);

std::string lane_title(const OrderedJson& lane);

/// Returns a line for each lane whose p95 frame time is over the budget.
std::vector<std::string> over_budget(const OrderedJson& lanes, double budget);

/// Says the failures, and returns the exit status.
int status_after(const std::vector<std::string>& failures);

}  // namespace posescope::app
