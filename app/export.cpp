#include "backends/coreml/package.h"
#include "base/error.h"
#include "commands.h"
#include "console.h"

namespace posescope::app {

int export_package(const std::string& model, const std::string& output) {
  const fs::path path = fs::path(output).has_filename() ? fs::path(output) : fs::path(output).parent_path();
  if (extension_of(path) != ".mlpackage") fail("{}: a Core ML package's name ends in .mlpackage", output);
  const std::vector<Network> networks = load_networks(model, show_progress);
  for (const Network& network : networks) {
    const fs::path target =
        &network == networks.data()
            ? path
            : path.parent_path() / fmt::format("{}-{}.mlpackage", path.stem().string(), network.name);
    coreml::Package(network.graph).write(target);
    clear_status();
    fmt::print("{}\n", target.string());
  }
  return success;
}

}  // namespace posescope::app
