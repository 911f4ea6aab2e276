#pragma once

#include "evaluation/layer_match.h"
#include "tensor/compare.h"

// An error shows in every layer after the one that makes it. So each layer is worked out again in float32 from the very
// inputs that it had, and only what it then differs by is its own.
namespace posescope {

/// The error that float32's own rounding adds stays under this.
constexpr double float32_noise = 1e-4;

struct LayerReport {
  std::string name;
  Difference difference;
  double added = 0;                           // The layer adds this much error by itself, as a share of its values.
  std::array<std::optional<double>, 2> ms{};  // These are the times of A and B since the layer before.
  std::string kind{};                         // The operators since the layers that it reads, as in "conv+add".
  Shape shape{};
  bool reduced = false;

  bool near_half_limit() const { return std::max(difference.largest_a, difference.largest_b) > largest_half / 2; }
};

/// `Blame` names the layer where the error enters.
struct Blame {
  std::string layer;
  std::string cause;        // This is "overflow", "underflow", "quantization" or "other".
  std::string explanation;  // This says what the cause looks like, with its numbers.
  int equals = 0;           // So many other layers stand out too, and add at least half as much.
};

struct LayerComparison {
  std::vector<LayerReport> layers;
  std::optional<Blame> blame;  // There is none if the error is spread evenly.
};

/// Holds one side's graph, and what its backend gave at each pair of layers.
struct LayerValues {
  const Graph* graph;
  std::vector<Tensor> values;
};

/// `input` is what the first graph took. `go_on` is called before each layer, and may throw.
LayerComparison compare_layers(const std::vector<LayerPair>& pairs, const std::array<LayerValues, 2>& sides,
                               const Tensor& input, const std::function<void(double fraction)>& go_on);

/// Returns up to `most` layers that add any error, the largest first.
std::vector<LayerReport> worst_layers(std::vector<LayerReport> layers, size_t most);

}  // namespace posescope
