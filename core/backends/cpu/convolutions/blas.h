#pragma once

#ifdef __APPLE__
#include <Accelerate/Accelerate.h>
#else
#include <cblas.h>  // Only the tests use another BLAS than Apple's.
#endif

namespace posescope::cpu {

/// Computes out += a × weightsᵀ, all dense. On Apple silicon, Accelerate does this on a matrix unit that NEON can't
/// reach.
inline void gemm_blas(const float* a, const float* weights, float* out, int rows, int columns, int depth) {
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, rows, columns, depth, 1, a, depth, weights, depth, 1, out,
              columns);
}

}  // namespace posescope::cpu
