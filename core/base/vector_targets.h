#pragma once

// Highway compiles a file once per instruction set: AVX-512, AVX2, NEON and plain C++. Its other sets add nothing that
// the kernels use, or are scalable, which tiles of vectors can't be. Each release has more of them, so they are ruled
// out as ranges of its bits, in which a better set has a lower bit: those before AVX-512, and those from AVX2 to NEON.
#define HWY_DISABLED_TARGETS ((HWY_AVX3 - 1) | (HWY_NEON - 2 * HWY_AVX2))
