#include "measure/profile.h"

#include <algorithm>

#include "base/error.h"

namespace posescope::app {
namespace {

std::string percent(const OrderedJson& share) { return fmt::format("{:.1f}%", 100 * share.get<double>()); }

Rows layer_rows(const std::vector<OrderedJson>& layers) {
  Rows rows{{"layer", "operators", "ms", "share", "GFLOP/s"}};
  for (const OrderedJson& layer : layers) {
    rows.push_back({layer["name"], layer["kind"], fmt::format("{:.3f}", layer["ms"].get<double>()),
                    percent(layer["share"]), layer["gflops"] > 0 ? layer["gflops"].dump() : ""});
  }
  return rows;
}

std::vector<OrderedJson> slowest_first(std::vector<OrderedJson> entries) {
  std::ranges::stable_sort(entries, std::greater(), [](const OrderedJson& entry) { return entry["ms"].get<double>(); });
  return entries;
}

}  // namespace

OrderedJson profile_json(const Graph& graph, const std::vector<StepTime>& steps) {
  double total = 0;
  std::map<std::string, std::pair<int, double>> kinds;
  for (const auto& [step, ms] : steps) {
    total += ms;
    ++kinds[step.kind].first;
    kinds[step.kind].second += ms;
  }
  const auto share = [&](double ms) { return total > 0 ? rounded(ms / total, 1e4) : 0; };
  std::vector<OrderedJson> layers, operators;
  for (const auto& [step, ms] : steps) {
    layers.push_back({{"name", step.name},
                      {"kind", step.kind},
                      {"ms", rounded(ms, 1e4)},
                      {"share", share(ms)},
                      {"gflops", ms > 0 ? rounded(step.flops / ms / 1e6, 10) : 0}});
  }
  for (const auto& [kind, sum] : kinds)
    operators.push_back(
        {{"kind", kind}, {"layers", sum.first}, {"ms", rounded(sum.second, 1e4)}, {"share", share(sum.second)}});
  const auto megabytes = [](int64_t floats) { return rounded(4e-6 * static_cast<double>(floats), 100); };
  return {{"parameters", graph.parameters()},
          {"weights_mb", megabytes(graph.parameters())},
          {"activations_mb", megabytes(graph.peak_activations())},
          {"operators", slowest_first(operators)},
          {"layers", layers}};
}

std::string size_text(const OrderedJson& lane) {
  return fmt::format(
      "{:.2f} million parameters and {:.2f} GFLOP a pass. As float32, the weights take {:.1f} MB and the activations "
      "at most {:.1f} MB at once.",
      lane["parameters"].get<double>() / 1e6, lane["gflop"].get<double>(), lane["weights_mb"].get<double>(),
      lane["activations_mb"].get<double>());
}

Rows slowest_layers(const OrderedJson& lane, size_t most) {
  std::vector<OrderedJson> layers = slowest_first(lane["layers"]);
  layers.resize(std::min(layers.size(), most));
  return layer_rows(layers);
}

Rows operator_shares(const OrderedJson& lane) {
  Rows rows{{"operators", "layers", "ms", "share"}};
  for (const OrderedJson& kind : lane["operators"])
    rows.push_back(
        {kind["kind"], kind["layers"].dump(), fmt::format("{:.3f}", kind["ms"].get<double>()), percent(kind["share"])});
  return rows;
}

void print_profile(const OrderedJson& lane) {
  fmt::print("{}\n", size_text(lane));
  if (!has_layer_times(lane)) return fmt::print("This backend gives only the time of the whole network.\n");
  for (const auto& [title, rows] : {std::pair{"The slowest layers", slowest_layers(lane, 10)},
                                    {"Each kind of operator", operator_shares(lane)},
                                    {"All layers, in order", layer_rows(lane["layers"])}}) {
    fmt::print("\n{}\n\n", title);
    print_table(rows);
  }
}

}  // namespace posescope::app
