#pragma once

#include <fmt/format.h>
#include <vector>

#include "base/callbacks.h"
#include "base/cancel.h"
#include "base/standard_output.h"

namespace posescope::app {

/// From now on, Ctrl-C, SIGTERM and a hang-up only set a flag, so that files can be closed. A second Ctrl-C or SIGTERM
/// ends the process.
void catch_interrupts();
bool interrupted();
CancelToken interrupt_token();

/// Returns a descriptor that becomes readable on an interrupt.
int interrupt_descriptor();

/// Prints one line on standard error, without any URL's secrets.
void say(const std::string& line);
void warn(const std::string& message);

/// Shows a line that rewrites itself on a terminal, and is printed now and then elsewhere.
void show_status(const std::string& line);
void clear_status();

/// Shows a job's progress as the status line, and cancels the job on Ctrl-C.
void show_progress(const std::string& activity, double fraction);

/// Prints on standard output. Plain `stdout` is left to the libraries, and leads to standard error.
template <class... Arguments>
void print_out(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  fmt::print(standard_output(), format, std::forward<Arguments>(arguments)...);
}

/// Fails if standard output can't be written.
void flush_output();

/// These are the cells of a table. The first row is the heading.
using Rows = std::vector<std::vector<std::string>>;

/// Prints a Markdown table on standard output.
void print_table(const Rows& rows);

}  // namespace posescope::app
