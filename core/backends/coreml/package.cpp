#include "backends/coreml/package.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/json.h"
#include "base/output_file.h"

namespace posescope::coreml {

void Package::write(const fs::path& path) const {
  if (fs::exists(path) && !fs::exists(path / "Manifest.json"))
    fail("{}: it exists, and is not a Core ML package", path.string());
  if (!fs::is_directory(fs::absolute(path).parent_path()))
    fail("{}: there is no folder {}", path.string(), path.parent_path().string());
  const auto item = [](const std::string& name, const char* description) {
    return OrderedJson{{"author", "com.apple.CoreML"},
                       {"description", description},
                       {"name", name},
                       {"path", "com.apple.CoreML/" + name}};
  };
  // The identifiers only have to differ within a package.
  const char *model_id = "6D0C5B1E-7A53-4C0B-9E21-000000000001", *weights_id = "6D0C5B1E-7A53-4C0B-9E21-000000000002";
  const OrderedJson manifest{{"fileFormatVersion", "1.0.0"},
                             {"itemInfoEntries",
                              {{model_id, item("model.mlmodel", "CoreML Model Specification")},
                               {weights_id, item("weights", "CoreML Model Weights")}}},
                             {"rootModelIdentifier", model_id}};

  const fs::path work = scratch_name(path), data = work / "Data" / "com.apple.CoreML";
  try {
    fs::create_directories(data / "weights");
    write_file(work / "Manifest.json", manifest.dump(2));
    write_file(data / "model.mlmodel", model);
    write_file(data / "weights" / "weight.bin", weights);
    fs::remove_all(path);
    fs::rename(work, path);
  } catch (const std::exception& error) {
    std::error_code ignored;
    fs::remove_all(work, ignored);
    fail("{}: {}", path.string(), error.what());
  }
}

std::string Package::fingerprint(std::string_view salt) const {
  return Digest(Digest::Kind::sha256).add(salt).add(model).add(weights).hex().substr(0, 32);
}

}  // namespace posescope::coreml
