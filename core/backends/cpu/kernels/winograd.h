#pragma once

#include <cstdint>

// Winograd's F(4×4, 3×3) gives a tile of 4×4 results from 6×6 inputs with 36 products, where a plain convolution takes
// 144. It evaluates inputs and weights as polynomials at six points, multiplies them there, and interpolates.
namespace posescope::cpu::winograd {

constexpr int64_t tile = 4, patch = 6, positions = patch * patch;

/// The points are 0, ±near, ±far and infinity. These lose fewer digits than the usual 1 and 2, and are exact in binary.
constexpr float near = 0.625F, far = 1.5F;

/// A batch is some tiles in their transformed state. Each position is a matrix, with a row of whole vectors for each
/// tile.
struct Batch {
  int64_t first_tile, tiles;
  float* data;
  int64_t position_stride, tile_stride;
};

}  // namespace posescope::cpu::winograd
