#include "base/error.h"
#include "commands.h"
#include "console.h"
#include "models/default_model.h"

namespace posescope::app {

int list_models() {
  Rows rows{{"model", "state", "joints", "size", "accuracy"}};
  const auto add = [&](const ListedModel& model, const std::string& joints) {
    rows.push_back({model.name, model.state, joints, model.megabytes > 0 ? fmt::format("{} MB", model.megabytes) : "",
                    model.accuracy});
  };
  for (const ListedModel& model : listed_models()) add(model, std::to_string(model.joints));
  for (const ListedModel& detector : listed_detectors()) {
    if (detector.name != built_in_model.name) add(detector, "detector");
  }
  print_table(rows);
  say(fmt::format("The default is {}. posescope models use NAME changes it", default_model().text));
  return success;
}

int choose_default_model(const std::string& name) {
  catch_interrupts();
  use_model(ModelSpec(name), show_progress);
  clear_status();
  print_out("The default is now {}\n", default_model().text);
  return success;
}

int pull_model(const std::string& name) {
  catch_interrupts();
  const fs::path folder = fetch_model(name, show_progress);
  clear_status();
  print_out("{}\n", folder.string());
  return success;
}

}  // namespace posescope::app
