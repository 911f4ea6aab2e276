#include "backends/not_finite.h"
#include "base/error.h"
#include "base/output_set.h"
#include "base/series.h"
#include "base/text.h"
#include "console.h"
#include "graph/rewrites.h"
#include "tensors/arguments.h"

namespace posescope::app {
namespace {

struct Input {
  std::function<Tensor()> read;
  std::optional<int64_t> number;
};

std::vector<Input> inputs_of(const std::string& argument, const Port& port, RawLayout raw) {
  if (!raw.shape) raw.shape = port.shape;
  const auto reader = [=](const fs::path& path) { return [=] { return read_one(path, port.name, raw); }; };
  std::vector<Input> inputs;
  if (!argument.starts_with('@') || fs::exists(argument)) {
    for (const NumberedFile& file : files_of(argument)) inputs.push_back({reader(file.path), file.number});
    return inputs;
  }
  const std::vector<std::string> parts = split(argument, '~');
  if (parts[0] == "@repeat" && parts.size() >= 3) {
    const int64_t times = parse_count(parts[1], "@repeat");
    if (times < 1 || times > 100'000) fail("@repeat takes a count from 1 to 100000");
    for (int64_t i = 0; i < times; ++i)
      inputs.push_back({reader(argument.substr(parts[0].size() + parts[1].size() + 2)), i});
    return inputs;
  }
  const auto value = parts.size() == 3 && parts[0] == "@fill" ? parse_number(parts[2]) : std::nullopt;
  if (!value) fail("--input takes a file, a numbered series, @fill~f32~0.5 or @repeat~N~FILE, not '{}'", argument);
  Tensor everywhere = Tensor::view(DType::f64, port.shape, &*value);
  std::ranges::fill(everywhere.strides, 0);
  return {{[filled = everywhere.as(parse_dtype(parts[1])).clone()] { return filled; }, std::nullopt}};
}

/// A network that leaves its picture's size free takes that of the first input.
BareNetwork network_for(const InferOptions& options) {
  const ModelSpec model(options.model);
  BareNetwork network = load_networks(model, show_progress)[0];
  if (!network.has_free_size()) return network;
  const Port port = network.graph.ports(Direction::input)[0];
  const Shape shape = inputs_of(options.input, port, layout_of(options.raw)).at(0).read().shape;
  return resized_for(shape, model, network, show_progress).value_or(network);
}

/// A layer's name may hold slashes, and comes from a file that anyone could have made.
std::string file_stem(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return c == '/' || c == '\0'; }, '_');
  return name;
}

}  // namespace

int infer(const InferOptions& options) {
  const Backend& backend = find_backend(options.backend);
  const DType output_type = parse_dtype(options.output_type);
  const BareNetwork network = network_for(options);
  Graph graph = network.graph;
  std::vector<ValueId> wanted = graph.outputs;
  for (const std::string& name : options.tensors) wanted.push_back(graph.find(name));
  graph = with_outputs(std::move(graph), wanted);
  const Port port = graph.ports(Direction::input)[0];
  const std::vector<Input> inputs = inputs_of(options.input, port, layout_of(options.raw));

  const auto program = backend.compile(graph, {options.threads, show_progress});
  const auto series_of = [&](const Port& output) {
    return Series{options.output, file_stem(output.name) + "_", "." + options.format, 4};
  };
  const auto older = [&] {
    std::vector<fs::path> found;
    for (const Port& output : program->outputs()) {
      if (inputs[0].number) std::ranges::copy(series_of(output).files(), std::back_inserter(found));
    }
    return found;
  };
  std::error_code error;
  if (const fs::path above = fs::path(options.output).parent_path(); !above.empty())
    fs::create_directories(above, error);
  if (error) fail("{}: {}", options.output, error.message());
  OutputSet files(options.output, "", older, OutputSet::Stale::set_aside);
  std::string fault;
  for (const Input& input : inputs) {
    const Tensor tensor = network.input.as_real(input.read());
    const std::vector<Tensor> outputs =
        with_context(options.input, [&] { return program->run(std::span(&tensor, 1)); });

    if (fault.empty()) fault = explain_not_finite(graph, backend, *program, std::span(&tensor, 1), outputs);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Port& output = program->outputs()[i];
      const fs::path file = input.number ? series_of(output).file(*input.number)
                                         : fs::path(file_stem(output.name) + "." + options.format);
      write_tensor(files.place(file), {output.name, outputs[i].as(output_type)});
    }
  }
  if (!fault.empty()) warn(fmt::format("on {}, {}", backend.name, fault));
  if (const std::string note = files.commit(Ending::whole); !note.empty()) say(note);
  return success;
}

}  // namespace posescope::app
