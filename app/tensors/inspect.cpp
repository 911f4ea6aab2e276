#include "base/error.h"
#include "base/mapped_file.h"
#include "base/text.h"
#include "console.h"
#include "models/advice.h"
#include "models/foreign_files.h"
#include "tensors/arguments.h"

namespace posescope::app {
namespace {

void print_tensor(const std::string& name, const Tensor& tensor) {
  std::vector<Exact> first(std::min<int64_t>(tensor.size(), 16));
  read_values(tensor, 0, first);
  std::string values;
  for (const Exact& value : first)
    values += is_real(tensor.type) ? fmt::format(" {:.7g}", value.nearest) : " " + value.whole_digits();
  const Statistics s = statistics(tensor);
  print_out("name:   {}\ntype:   {}\nshape:  {}\ncount:  {}\nvalues:{}{}\n", name, info(tensor.type).name,
            to_string(tensor.shape), tensor.size(), values, tensor.size() > 16 ? " ..." : "");
  print_out("min {:.7g}, max {:.7g}, mean {:.7g}, standard deviation {:.7g}, {} NaN or infinite\n", s.least, s.most,
            s.mean, s.deviation, s.not_finite);
}

void print_tensors(const std::vector<NamedTensor>& tensors) {
  Rows rows{{"tensor", "type", "shape", "count"}};
  for (const auto& [name, tensor] : tensors)
    rows.push_back({name, std::string(info(tensor.type).name), to_string(tensor.shape), std::to_string(tensor.size())});
  print_table(rows);
}

std::string port_line(const Declared& port) {
  std::vector<std::string> axes;
  for (const int64_t length : port.shape) axes.push_back(length > 0 ? std::to_string(length) : "free");
  std::string line = fmt::format("{} {} [{}]", printable(port.name),
                                 port.type ? info(*port.type).name : "of another type", join(axes, ", "));
  if (const auto& given = port.quantization)
    line += fmt::format(", scale {:.6g}, zero point {}", given->scales[0], given->zero_points[0]);
  return line;
}

void print_file(const NetworkFile& file) {
  const auto line = [](const char* label, const std::string& text) { print_out("{:11}{}\n", label, text); };
  line("format:", file.format);
  for (const Declared& port : file.inputs) line("input:", port_line(port));
  for (const Declared& port : file.outputs) line("output:", port_line(port));
  for (const auto& [key, value] : file.metadata) line("metadata:", printable(key) + " = " + printable(value));
  std::map<std::string, int> counts;
  for (const FileNode& node : file.nodes) ++counts[printable(node.type)];
  std::vector<std::string> operators;
  for (const auto& [type, times] : counts) operators.push_back(fmt::format("{} {}", times, type));
  line("operators:", join(operators, ", "));
}

/// Says what posescope makes of a file, and returns whether its network can run.
bool print_verdict(const ModelSpec& spec, const std::string& kind) {
  const auto reason = [](const std::function<void()>& job) -> std::string {
    try {
      job();
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  };
  std::shared_ptr<const PoseModel> model;
  const std::string no_model = reason([&] { model = load_model(spec, show_progress); });
  const std::string no_network = model ? "" : reason([&] { load_networks(spec); });
  clear_status();
  if (!model) {
    print_out("{:11}{}\n", no_network.empty() ? "no model:" : "can't run:", no_model);
    return no_network.empty();
  }
  const bool has_joints = reason([&] { model->require_joints(); }).empty();
  print_out("{:11}{}, {}\n", "read as:", kind,
            has_joints ? fmt::format("with {} joints", model->skeleton->joints.size()) : "which gives boxes");
  if (const std::string found = findings(model->input_settings); !found.empty())
    print_out("{:11}{}\n", "needs:", found);
  if (const std::string usual = assumptions(model->input_settings); !usual.empty())
    print_out("{:11}{}\n", "assumed:", usual);
  const std::string& finding = model->proof.finding;
  print_out("{:11}{}\n", "proof:", finding.empty() ? "it finds the person in a known picture" : finding);
  return true;
}

void print_network(const BareNetwork& network) {
  const Graph& graph = network.graph;
  Rows rows{{"tensor", "from", "shape", "weights", "role"}};
  for (const ValueId id : graph.inputs)
    rows.push_back({graph.values[id].name, "", to_string(graph.shape(id)), "", "input"});
  for (const Node& node : graph.nodes) {
    const bool weighted = node.inputs.size() > 1 && graph.values[node.inputs[1]].constant;
    rows.push_back({graph.values[node.output].name, std::string(name_of(node.op)), to_string(graph.shape(node.output)),
                    weighted ? graph.values[node.inputs[1]].name : "",
                    std::ranges::count(graph.outputs, node.output) > 0 ? "output" : ""});
  }
  print_out("{}: {} operators, {:.2f} GFLOP\n", network.name, graph.nodes.size(), graph.flops() / 1e9);
  print_table(rows);
}

}  // namespace

int inspect(const std::string& file, const std::string& tensor, const RawOptions& raw) {
  // A model's weights are listed as a tensor file, and a mistyped file's name must not reach the hub.
  const std::string extension = extension_of(file);
  const ModelSpec model(file);
  refuse_foreign_model(model.name);
  const bool may_be_model =
      fs::exists(file) ? extension != ".safetensors" : extension.empty() || !model.settings.empty();
  const bool is_model = may_be_model && names_a_model(model);
  if (const auto described = is_model && tensor.empty() ? describe_file(model, show_progress) : std::nullopt) {
    print_file(*described->file);
    if (!print_verdict(model, described->kind)) return success;
  }
  std::vector<NamedTensor> tensors;
  if (!is_model) tensors = read_tensors(file, layout_of(raw));
  for (const BareNetwork& network : is_model ? load_networks(model, show_progress) : std::vector<BareNetwork>()) {
    if (tensor.empty()) print_network(network);
    for (const Value& value : network.graph.values) {
      if (value.constant) tensors.push_back({value.name, value.constant});
    }
  }
  if (!tensor.empty())
    print_tensor(tensor, with_context(file, [&] { return pick_tensor(tensors, tensor); }));
  else if (tensors.size() == 1 && !is_model)
    print_tensor(tensors[0].name, tensors[0].tensor);
  else if (!is_model)
    print_tensors(tensors);
  for (const NamedTensor& entry : tensors) require_unchanged(entry.tensor.owner);
  return success;
}

}  // namespace posescope::app
