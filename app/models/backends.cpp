#include "base/error.h"
#include "commands.h"
#include "console.h"

namespace posescope::app {

int list_backends(bool verbose) {
  Rows rows{{"backend", "state", "what it is"}};
  for (const Backend& backend : all_backends()) {
    const std::string unavailable_reason = backend.unavailable_reason();
    rows.push_back(
        {backend.name,
         unavailable_reason.empty() ? "ready: " + backend.details(false) : "unavailable: " + unavailable_reason,
         backend.summary + (backend.caveat.empty() ? "" : "; " + backend.caveat)});
  }
  print_table(rows);
  if (!verbose) return success;
  fmt::print("\nposescope {} on {}, {} cores\n", POSESCOPE_VERSION, processor_name(), available_cores());
  for (const Backend& backend : all_backends()) {
    if (const std::string details = backend.details(true); details != backend.details(false))
      fmt::print("{}: {}\n", backend.name, details);
  }
  return success;
}

}  // namespace posescope::app
