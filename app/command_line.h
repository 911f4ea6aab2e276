#pragma once

namespace posescope::app {

/// Runs the whole program, and returns its exit status.
int command_line(int count, char** arguments);

}  // namespace posescope::app
