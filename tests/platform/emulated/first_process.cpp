// What the tests must do for themselves under Bochs, where they are the only process.
#include <cstdlib>
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

#include "backends/cpu/kernels/extensions.h"

namespace posescope::cpu {

/// In place of the detection, since Linux knows nothing of the registers that tiles.c turns on.
const Extensions& extensions() {
  static const Extensions all{.avx2_vnni = true, .avx512_vnni = true, .avx512_bf16 = true, .amx = true};
  return all;
}

/// Nor does it save them, so no thread may be preempted.
[[gnu::constructor]] void start() {
  const sched_param priority{1};
  if (syscall(SYS_finit_module, open("/tiles.ko", O_RDONLY), "", 0) != 0 ||
      sched_setscheduler(0, SCHED_FIFO, &priority) != 0)
    std::abort();
}

/// The system ends with the tests, and would take their last lines with it.
[[gnu::destructor]] void drain_the_console() { tcdrain(STDOUT_FILENO); }

}  // namespace posescope::cpu
