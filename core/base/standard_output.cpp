#include "base/standard_output.h"

#include <fcntl.h>
#include <unistd.h>

namespace posescope {
namespace {

std::FILE* reserved_output = nullptr;

}  // namespace

void reserve_standard_output() {
  constexpr int above_a_shells = 100;  // A name such as /dev/fd/3 must not come to mean this copy.
  reserved_output = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, above_a_shells), "w");
  if (reserved_output != nullptr) dup2(STDERR_FILENO, STDOUT_FILENO);
}

std::FILE* standard_output() { return reserved_output != nullptr ? reserved_output : stdout; }

}  // namespace posescope
