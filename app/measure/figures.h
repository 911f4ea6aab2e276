#pragma once

#include "base/json.h"
#include "commands.h"

// Each of these measures what its command does, and returns what that prints with --json. It takes these lanes,
// whatever models and backends the options name.
namespace posescope::app {

OrderedJson bench_figures(const std::vector<LaneSpec>& lanes, const BenchOptions& options);
/// Each lane also has its `resampled_aps`.
OrderedJson eval_figures(const std::vector<LaneSpec>& lanes, const EvalOptions& options);
OrderedJson validation_figures(const std::array<LaneSpec, 2>& lanes, const ValidateOptions& options);

/// Returns an error as text, or "infinite" for the null that JSON has in its place.
std::string error_text(const OrderedJson& error);

}  // namespace posescope::app
