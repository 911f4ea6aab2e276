#pragma once

#include "graph/graph.h"

namespace posescope {

/// Keeps a norm within float16's range. Every backend and export that may run in float16 applies it.
///
/// A vector's length is worked out in units of its largest element, so that no square overflows. A norm that divides is
/// held to at least 2⁻¹⁴, since the usual floor of 1e-5 or less is subnormal, and hardware may make it zero.
Graph guard_float16(const Graph& graph);

/// Layer norm's input is divided by this. Its squares then fit float16 for activations up to 8,000, and the result is
/// the same, since the norm ignores scale.
constexpr float norm_headroom = 32;

/// Returns the epsilon that goes with the divided input.
float epsilon_with_headroom(const LayerNorm& op);

/// Where float16 can't hold the step or count that many, its own rounding is the coarser one, and this one is left out.
bool rounds_in_float16(const Quantize& op);

/// Tells for each value whether it only feeds a function that levels off, such as a sigmoid. An overflow there changes
/// no result.
std::vector<bool> tolerates_infinity(const Graph& graph);

}  // namespace posescope
