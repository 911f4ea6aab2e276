#pragma once

#include "commands.h"

namespace posescope::app {

/// One source of `run`, and where its results go.
struct Task {
  std::string source;
  std::vector<Output> outputs;
  std::string dump;
  std::string fault{};  // why it can't be done, or ""
};

/// As it was typed, but with no password.
std::string shown_name(const std::string& source);
/// With `{name}` filled in. Fails on a mistake in the command, before any work is done.
std::vector<Task> plan_run(const RunOptions& options, const std::vector<Format>& formats);

}  // namespace posescope::app
