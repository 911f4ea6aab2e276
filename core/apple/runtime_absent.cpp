#include "apple/runtime.h"
#include "base/error.h"

namespace posescope::coreml {

constexpr const char* reason = "Core ML needs macOS";

std::string runtime_unavailable_reason(Device, bool) { return reason; }
void compile_package(const fs::path&, const fs::path&) { throw Error(reason); }
std::unique_ptr<LoadedModel> load_model(const fs::path&, Device, const std::vector<NamedShape>&,
                                        const std::vector<NamedShape>&) {
  throw Error(reason);
}
std::string describe_e5() { return "no E5 classes on this system"; }

}  // namespace posescope::coreml
