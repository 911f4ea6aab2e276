// A Linux module that turns AMX's registers on. Linux itself won't under Bochs, which lacks a feature that it wants.
#include <linux/module.h>

static int enable_tiles(void) {
  unsigned low, high;
  asm volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  asm volatile("xsetbv" : : "a"(low | 3 << 17), "d"(high), "c"(0));
  return 0;
}

module_init(enable_tiles);
MODULE_LICENSE("unspecified");  // the build wants the line
