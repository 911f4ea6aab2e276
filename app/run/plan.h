#pragma once

#include "commands.h"

namespace posescope::app {

/// `Task` is one source of `run`, and where its results go.
struct Task {
  SourceSpec source;
  std::vector<Output> outputs;
  std::string dump;
  std::string fault{};  // This is why it can't be done, or "".
};

/// Tells whether any output shows the frames.
bool draws_frames(const RunOptions& options);

/// Returns a task for each source, with `{name}` filled in. Fails on a mistake in the command, before any work is done.
std::vector<Task> plan_run(const RunOptions& options, const std::vector<Format>& formats);

}  // namespace posescope::app
