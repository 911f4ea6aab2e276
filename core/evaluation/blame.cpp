#include "evaluation/blame.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "graph/float16.h"

namespace posescope {
namespace {

/// A layer is blamed if it adds this many times as much as three quarters of the layers stay under.
constexpr double standing_out = 15;
/// Two layers whose relative difference passes this may have only their name in common.
constexpr double wholly_unlike = 0.7;

/// `Segment` is a layer alone: the nodes from the nearest compared values before it.
struct Segment {
  Graph graph;
  std::vector<ValueId> sources;  // Each of the segment's inputs is this value of the whole graph.
};

Segment segment_of(const Graph& whole, const Uses& uses, ValueId end, const std::map<ValueId, size_t>& compared) {
  std::set<const Node*> nodes{uses.producer[end]};  // The nodes lie in one vector, so their addresses give their order.
  for (std::vector open{uses.producer[end]}; !open.empty();) {
    const Node* node = open.back();
    open.pop_back();
    for (const ValueId id : node->inputs) {
      const Node* before = uses.producer[id];
      if (before != nullptr && !compared.contains(id) && nodes.insert(before).second) open.push_back(before);
    }
  }
  Segment segment;
  std::map<ValueId, ValueId> own;
  for (const Node* node : nodes) {
    std::vector<ValueId> operands;
    for (const ValueId id : node->inputs) {
      const Value& value = whole.values[id];
      if (!own.contains(id) && value.constant) own[id] = segment.graph.add_constant(value.name, value.constant);
      if (!own.contains(id)) {
        own[id] = segment.graph.add_input(value.name, value.shape);
        segment.sources.push_back(id);
      }
      operands.push_back(own.at(id));
    }
    own[node->output] = segment.graph.add(whole.values[node->output].name, node->op, operands);
  }
  segment.graph.outputs = {own.at(end)};
  return segment;
}

/// Holds the error of one field of an output, such as a score, which may be tiny beside the coordinates around it.
struct FieldError {
  double share = 0, largest = 0;
};

/// An output's fields lie along its shortest axis that is longer than 1. One of noise alone counts for little.
FieldError worst_field(const Tensor& exact, const Tensor& given) {
  constexpr double least_meaningful = 0.25;
  const Shape& shape = exact.shape;
  const auto axis = static_cast<size_t>(
      std::ranges::min_element(shape, {}, [](int64_t n) { return n > 1 ? n : INT64_MAX; }) - shape.begin());
  FieldError worst;
  for (int64_t i = 0; axis < shape.size() && i < shape[axis]; ++i) {
    const Difference d = compare(exact.slice(axis, i, i + 1), given.slice(axis, i, i + 1));
    const double largest = std::max(d.largest_a, d.largest_b), share = d.max_abs / std::max(largest, least_meaningful);
    if (share > worst.share) worst = {share, largest};
  }
  return worst;
}

/// Holds what a layer does by itself.
struct OwnError {
  double added = 0;
  Difference difference;  // This is from the exact result to the one that was given.
  FieldError field;
  bool has_tiny_weights = false;
  std::string kind{};
  std::vector<size_t> sources{};  // The layer reads the pairs in these places.

  double typical_value() const { return std::sqrt(difference.squared_a / static_cast<double>(difference.elements)); }
  bool has_tiny_values() const { return typical_value() > 0 && typical_value() < least_normal_half; }
};

std::string kind_of(const Graph& segment) {
  std::vector<std::string> kinds;
  for (const Node& node : segment.nodes) {
    if (std::ranges::count(kinds, name_of(node.op)) == 0) kinds.emplace_back(name_of(node.op));
  }
  return join(kinds, "+");
}

bool has_tiny_weights(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    const Tensor& weights = graph.values[node.inputs[std::min<size_t>(1, node.inputs.size() - 1)]].constant;
    const Statistics range = weights ? statistics(weights) : Statistics();
    const double largest = std::max(range.most, -range.least);
    return largest > 0 && largest < least_normal_half;
  });
}

/// `inputs` and `results` are those of both sides. What both do alike to the exact result is no difference.
OwnError own_error(const Segment& segment, const std::array<std::vector<Tensor>, 2>& inputs,
                   const std::array<Tensor, 2>& results, bool is_output) {
  if (!std::ranges::all_of(inputs[0], all_finite) || !std::ranges::all_of(inputs[1], all_finite)) return {};
  const auto program = find_backend("cpu").compile(segment.graph, {});
  const std::array exact{program->run(inputs[0])[0], program->run(inputs[1])[0]};
  const Tensor given = results[1].clone();
  for (int64_t i = given.size(); i-- > 0;) given.floats()[i] -= results[0].floats()[i] - exact[0].floats()[i];

  OwnError error{.difference = compare(exact[1], given)};
  error.added = error.difference.not_finite > 0 ? INFINITY : error.difference.relative();
  // A result of all zeros has no size to go by, but whatever it got is wholly its own.
  if (error.difference.not_finite == 0 && !std::isfinite(error.added)) error.added = 1;
  if (is_output) error.field = worst_field(exact[1], given);
  error.added = std::max(error.added, error.field.share);
  return error;
}

Blame blame_for(const LayerPair& pair, const OwnError& error) {
  const std::string& layer = pair.name;
  const std::optional<Quantize>& rounding = pair.rounding;
  const Difference& d = error.difference;
  if (d.not_finite > 0 && d.largest_a > largest_half) {
    return {layer, "overflow",
            fmt::format("an overflow: its values reach {:.3g}, and float16 ends at 65,504", d.largest_a)};
  }
  if (d.not_finite > 0) return {layer, "overflow", "an overflow or an invalid operation: it gives NaN or infinity"};
  for (const double value : {d.worst_a, d.worst_b}) {
    if (!rounding || (value >= rounding->least - rounding->step && value <= rounding->most + rounding->step)) continue;
    return {layer, "quantization",
            fmt::format("a quantization range that is too narrow: it ends at {:.3g}, and its values reach {:.3g}",
                        value > rounding->most ? rounding->most : rounding->least, value)};
  }
  if (rounding && d.max_abs <= 2 * rounding->step) {
    const double largest = error.field.share >= error.added ? error.field.largest : d.largest_a;
    return {layer, "quantization",
            fmt::format("a quantization step that is too coarse: its scale is {:.3g}, for {} that reach only {:.3g}",
                        rounding->step, largest < d.largest_a ? "some values" : "values", largest)};
  }
  if (pair.reduced)
    return {layer, "quantization", "rounding to reduced precision, which costs this layer far more than the others"};
  if (error.has_tiny_values()) {
    return {layer, "underflow",
            fmt::format("an underflow: its values are around {:.2g}, and float16 loses digits under 6.1e-05",
                        error.typical_value())};
  }
  if (error.has_tiny_weights)
    return {layer, "underflow", "an underflow: all its weights are under 6.1e-05, where float16 loses digits"};
  if (rounding && rounding->step > 0)
    return {layer, "other", "coarse or different weights, since its own quantization step explains less"};
  return {layer, "other", "other weights or other arithmetic, and not rounding"};
}

/// The errors are by the places of their pairs.
using OwnErrors = std::map<size_t, OwnError>;

OwnErrors own_errors(const std::vector<LayerPair>& pairs, const std::set<size_t>& left_out,
                     const std::array<LayerValues, 2>& sides, const Tensor& input,
                     const std::function<void(double)>& go_on) {
  const Graph& graph = *sides[0].graph;
  const Uses uses(graph);
  std::map<ValueId, size_t> places;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (!left_out.contains(i)) places[pairs[i].values[0]] = i;
  }
  OwnErrors errors;
  for (const auto& [id, i] : places) {
    go_on(static_cast<double>(errors.size()) / static_cast<double>(places.size()));
    const Segment segment = segment_of(graph, uses, id, places);
    std::array<std::vector<Tensor>, 2> inputs;
    for (const ValueId source : segment.sources) {
      for (size_t side = 0; side < 2; ++side)
        inputs[side].push_back(places.contains(source) ? sides[side].values[places.at(source)] : input);
    }
    errors[i] =
        own_error(segment, inputs, {sides[0].values[i], sides[1].values[i]}, std::ranges::count(graph.outputs, id) > 0);
    errors[i].kind = kind_of(segment.graph);
    errors[i].has_tiny_weights = has_tiny_weights(segment.graph);
    for (const ValueId source : segment.sources) {
      if (places.contains(source)) errors[i].sources.push_back(places.at(source));
    }
  }
  return errors;
}

/// A score of 1e-20 that becomes 0 is wholly wrong, and harms nothing. So tiny values add only as much error as shows
/// in the next values of an ordinary size.
void discount_tiny_values(OwnErrors& errors, const std::vector<Difference>& differences) {
  std::vector<double> passed_on(differences.size());
  for (auto one = errors.rbegin(); one != errors.rend(); ++one) {
    auto& [i, error] = *one;
    const bool tiny = error.has_tiny_values();
    if (tiny && std::isfinite(error.added)) error.added = std::min(error.added, passed_on[i]);
    for (const size_t source : error.sources)
      passed_on[source] = std::max(passed_on[source], tiny ? passed_on[i] : differences[i].relative());
  }
}

/// A layer is held only against those that run in the same precision, since all that run in 8 bits add far more.
std::optional<Blame> find_blame(const std::vector<LayerPair>& pairs, const OwnErrors& errors) {
  std::map<bool, std::vector<double>> sizes;
  for (const auto& [i, error] : errors) sizes[pairs[i].reduced].push_back(error.added);
  for (auto& [reduced, added] : sizes) std::ranges::sort(added);
  std::vector<size_t> suspects;
  for (const auto& [i, error] : errors) {
    const LayerPair& pair = pairs[i];
    // Where both sides round alike, the least difference may tip a value to the next step, which is nobody's fault.
    if (pair.rounded_alike && error.difference.max_abs < 2.5 * pair.rounding.value().step) continue;
    const std::vector<double>& peers = sizes.at(pair.reduced);
    const double usual = peers[3 * (peers.size() - 1) / 4];
    if (std::isinf(error.added) || error.added > std::max(float32_noise, standing_out * usual)) suspects.push_back(i);
  }
  if (suspects.empty()) return std::nullopt;
  const auto added = [&](size_t i) { return errors.at(i).added; };
  const size_t worst = std::ranges::max(suspects, {}, added);
  Blame blame = blame_for(pairs[worst], errors.at(worst));
  for (const size_t i : suspects) blame.equals += i != worst && 2 * added(i) >= added(worst) ? 1 : 0;
  return blame;
}

}  // namespace

LayerComparison compare_layers(const std::vector<LayerPair>& pairs, const std::array<LayerValues, 2>& sides,
                               const Tensor& input, const std::function<void(double)>& go_on) {
  const std::vector<bool> tolerant = tolerates_infinity(*sides[0].graph);
  std::vector<Difference> differences;
  std::set<size_t> left_out, unlike;
  for (size_t i = 0; i < pairs.size(); ++i) {
    const Difference& d = differences.emplace_back(compare(sides[0].values[i], sides[1].values[i]));
    if (d.not_finite > 0 && tolerant[pairs[i].values[0]]) left_out.insert(i);
    if (d.not_finite == 0 && d.relative() > wholly_unlike && sides[0].graph != sides[1].graph) unlike.insert(i);
  }
  OwnErrors errors = own_errors(pairs, left_out, sides, input, go_on);
  if (!unlike.empty()) {
    // Two exports may give one name to different things. The later layers then fit better without those pairs.
    left_out.merge(unlike);
    OwnErrors without = own_errors(pairs, left_out, sides, input, go_on);
    double gain = 0;
    for (const auto& [i, error] : without) gain += errors.at(i).added - error.added;
    if (gain > 0) errors = std::move(without);
  }
  if (errors.empty()) return {};
  discount_tiny_values(errors, differences);

  LayerComparison comparison{.layers = {}, .blame = find_blame(pairs, errors)};
  for (const auto& [i, error] : errors) {
    comparison.layers.push_back({.name = pairs[i].name,
                                 .difference = differences[i],
                                 .added = error.added,
                                 .kind = error.kind,
                                 .shape = sides[0].values[i].shape,
                                 .reduced = pairs[i].reduced});
  }
  return comparison;
}

std::vector<LayerReport> worst_layers(std::vector<LayerReport> layers, size_t most) {
  std::erase_if(layers, [](const LayerReport& layer) { return layer.added == 0; });
  std::ranges::stable_sort(layers, std::greater(), &LayerReport::added);
  layers.resize(std::min(layers.size(), most));
  return layers;
}

}  // namespace posescope
