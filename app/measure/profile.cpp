#include "measure/profile.h"

namespace posescope::app {
namespace {

double megabytes(int64_t floats) { return rounded(4e-6 * static_cast<double>(floats), 100); }
double gflops(const StepTime& layer) { return layer.ms > 0 ? rounded(layer.step.flops / layer.ms / 1e6, 10) : 0; }
std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

Rows layer_rows(const Profile& profile, const std::vector<StepTime>& layers) {
  Rows rows{{"layer", "operators", "ms", "share", "GFLOP/s"}};
  for (const StepTime& layer : layers) {
    rows.push_back({layer.step.name, layer.step.kind, fmt::format("{:.3f}", layer.ms), percent(profile.share(layer.ms)),
                    gflops(layer) > 0 ? fmt::format("{:.1f}", gflops(layer)) : ""});
  }
  return rows;
}

}  // namespace

Profile::Profile(const Graph& graph, std::vector<StepTime> steps)
    : parameters(graph.parameters()),
      activations(graph.peak_activations()),
      flops(graph.flops()),
      layers(std::move(steps)) {
  for (const auto& [step, ms] : layers) {
    auto kind = std::ranges::find(operators, step.kind, &Kind::name);
    if (kind == operators.end()) kind = operators.insert(kind, {step.kind});
    ++kind->layers;
    kind->ms += ms;
    total_ms += ms;
  }
  std::ranges::stable_sort(operators, std::greater(), &Kind::ms);
}

OrderedJson Profile::json() const {
  OrderedJson kinds = OrderedJson::array(), steps = kinds;
  for (const auto& [name, count, ms] : operators)
    kinds.push_back({{"kind", name}, {"layers", count}, {"ms", rounded(ms, 1e4)}, {"share", rounded(share(ms), 1e4)}});
  for (const StepTime& layer : layers) {
    steps.push_back({{"name", layer.step.name},
                     {"kind", layer.step.kind},
                     {"ms", rounded(layer.ms, 1e4)},
                     {"share", rounded(share(layer.ms), 1e4)},
                     {"gflops", gflops(layer)}});
  }
  return {{"parameters", parameters},
          {"weights_mb", megabytes(parameters)},
          {"activations_mb", megabytes(activations)},
          {"operators", kinds},
          {"layers", steps}};
}

std::string Profile::size_text() const {
  return fmt::format(
      "{:.2f} million parameters and {:.2f} GFLOP a pass. As float32, the weights take {:.1f} MB and the activations "
      "at most {:.1f} MB at once.",
      static_cast<double>(parameters) / 1e6, flops / 1e9, megabytes(parameters), megabytes(activations));
}

Rows Profile::slowest_layers(size_t most) const {
  std::vector<StepTime> slowest = layers;
  std::ranges::stable_sort(slowest, std::greater(), &StepTime::ms);
  slowest.resize(std::min(slowest.size(), most));
  return layer_rows(*this, slowest);
}

Rows Profile::operator_shares() const {
  Rows rows{{"operators", "layers", "ms", "share"}};
  for (const auto& [name, count, ms] : operators)
    rows.push_back({name, std::to_string(count), fmt::format("{:.3f}", ms), percent(share(ms))});
  return rows;
}

void Profile::print() const {
  print_out("{}\n", size_text());
  if (!has_layer_times()) return print_out("This backend gives only the time of the whole network.\n");
  for (const auto& [title, rows] : {std::pair{"The slowest layers", slowest_layers(10)},
                                    {"Each kind of operator", operator_shares()},
                                    {"All layers, in order", layer_rows(*this, layers)}}) {
    print_out("\n{}\n\n", title);
    print_table(rows);
  }
}

}  // namespace posescope::app
