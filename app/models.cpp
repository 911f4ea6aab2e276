#include "base/error.h"
#include "commands.h"
#include "console.h"
#include "models/hub.h"
#include "models/vitpose.h"

namespace posescope::app {

int list_models() {
  const Hub hub;
  const bool built_in = fs::exists(data_folder() / "pose_landmark_full.tflite");
  std::vector<std::vector<std::string>> rows{
      {"model", "state"}, {"blazepose", built_in ? "built in" : "missing from " + data_folder().string()}};
  for (const std::string& name : known_models(hub)) {
    const auto folder = hub.cached(name, vitpose_files());
    rows.push_back({name, folder        ? "in " + folder->string()
                          : hub.offline ? "not downloaded, and HF_HUB_OFFLINE is set"
                                        : "not downloaded; posescope models pull fetches it"});
  }
  print_table(rows);
  return success;
}

int pull_model(const std::string& name) {
  catch_interrupts();
  const fs::path folder = name == "blazepose" ? data_folder() : Hub().fetch(name, vitpose_files(), show_progress);
  clear_status();
  fmt::print("{}\n", folder.string());
  return success;
}

}  // namespace posescope::app
