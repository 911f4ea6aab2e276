#include "backends/cpu/convolutions/blas.h"

#include "backends/cpu/cpu.h"
#include "support.h"

namespace posescope::test {
namespace {

// Away from a Mac, the system's BLAS stands in for Accelerate.
TEST(Cpu, WideLayersThroughBlasAgreeWithPlainLoops) {
  cpu::Kernels kernels = cpu::executable_kernels(cpu::Precision::float32).front();
  kernels.blas = cpu::gemm_blas;
  EXPECT_EQ(cpu::self_check(kernels, cpu::Precision::float32), "");
  kernels.blas = [](const float*, const float*, float*, int, int, int) {};
  EXPECT_THAT(cpu::self_check(kernels, cpu::Precision::float32), HasSubstr("conv is off"));
}

}  // namespace
}  // namespace posescope::test
