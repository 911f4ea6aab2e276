// In place of the list of backends, which would bring Core ML's libraries into the cross build.
#include "backends/cpu/cpu.h"

namespace posescope {

int available_cores() { return 2; }  // so that work is split, though Bochs has one

const Backend& find_backend(std::string_view) {
  static const Backend backend = cpu::float32_backend();
  return backend;
}

}  // namespace posescope
