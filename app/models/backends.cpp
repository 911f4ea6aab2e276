#include "base/text.h"
#include "commands.h"
#include "console.h"

namespace posescope::app {

int list_backends(bool verbose) {
  constexpr size_t state_width = 75;  // With the names and the rules, that makes 100 columns.
  Rows rows{{"backend", "state"}};
  for (const Backend& backend : all_backends()) {
    std::string state = "unavailable: " + backend.unavailable_reason();
    if (backend.unavailable_reason().empty())
      state = "ready: " + backend.details(false) + (backend.caveat.empty() ? "" : "; " + backend.caveat);
    rows.push_back({backend.name, ""});
    for (const std::string& word : split(state, ' ')) {
      if (rows.back()[1].size() + word.size() >= state_width) rows.push_back({"", ""});
      rows.back()[1] += (rows.back()[1].empty() ? "" : " ") + word;
    }
  }
  print_table(rows);
  if (!verbose) return success;
  print_out("\nposescope {} on {}, {} cores\n", POSESCOPE_VERSION, processor_name(), available_cores());
  for (const Backend& backend : all_backends()) {
    print_out("{}: {}\n", backend.name, backend.summary);
    if (const std::string details = backend.details(true); details != backend.details(false))
      print_out("{}: {}\n", backend.name, details);
  }
  return success;
}

}  // namespace posescope::app
