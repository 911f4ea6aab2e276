#include "backends/coreml/package.h"
#include "base/error.h"
#include "commands.h"
#include "console.h"
#include "onnx/export/writer.h"

namespace posescope::app {

int export_model(const std::string& model, const std::string& output, const std::string& precision) {
  const fs::path path = fs::path(output).has_filename() ? fs::path(output) : fs::path(output).parent_path();
  const std::string extension = extension_of(path);
  if (extension != ".mlpackage" && extension != ".onnx")
    fail("{}: a Core ML package's name ends in .mlpackage, and an ONNX network's in .onnx", output);
  if (extension == ".mlpackage" && precision == "float32") fail("{}: a Core ML package is always float16", output);
  const std::vector<BareNetwork> networks = load_networks(ModelSpec(model), show_progress);
  if (std::error_code absent; fs::equivalent(path, networks[0].file, absent))
    fail("{}: this output is also the input", output);
  for (const BareNetwork& network : networks) {
    std::vector files{&network == networks.data()
                          ? path
                          : path.parent_path() / fmt::format("{}-{}{}", path.stem().string(), network.name, extension)};
    if (extension == ".onnx")
      files = onnx::write(network.graph, precision == "float16" ? DType::f16 : DType::f32, files[0], network.metadata);
    else
      coreml::Package(network.graph).write(files[0]);
    clear_status();
    for (const fs::path& file : files) print_out("{}\n", file.string());
  }
  return success;
}

}  // namespace posescope::app
