// libFuzzer's way into each parser. POSESCOPE_FUZZ names the one to try. A parser may refuse, and do nothing worse.
#include <map>
#include <sstream>

#include "backends/backend.h"
#include "backends/coreml/package.h"
#include "base/mapped_file.h"
#include "evaluation/labels.h"
#include "hub/archive.h"
#include "models/decoders/box_model.h"
#include "models/files/file_network.h"
#include "models/vitpose/vitpose.h"
#include "onnx/export/writer.h"
#include "onnx/import/file.h"
#include "results/result_file.h"
#include "tensor/compare.h"
#include "tensor/formats.h"
#include "tflite/reader.h"

using namespace posescope;

namespace {

/// Reads every weight, so that a view past the file's end shows.
void touch(const Graph& graph) {
  for (const Value& value : graph.values) {
    if (value.constant && value.constant.size() < 100'000) statistics(value.constant);
  }
}

void fuzz_config(const Bytes& file) {
  static const auto tensors = parse_safetensors(load_weights(TESTS "/data/checkpoints/simple/model.safetensors"));
  build_vitpose(parse_vitpose_config(file.view), tensors);
}

void fuzz_safetensors(const Bytes& file) {
  for (const NamedTensor& entry : parse_safetensors(file)) statistics(entry.tensor);
}

/// A small network is also run, so that whatever the import lets through shows in the backends.
void fuzz_network(std::shared_ptr<const NetworkFile> file) {
  const FileNetwork network({std::move(file), {}, {{"size", "32x64"}}});
  const Graph graph = network.graph();
  touch(graph);
  if (graph.bytes > 4 << 20 || graph.flops() > 1e7) return;
  const auto run = [](const Graph& any) {
    const auto program = find_backend("cpu").compile(any, {});
    return program->run(tensors_for(program->inputs()));
  };
  run(graph);
  const coreml::Package package(graph);
  onnx::serialised(graph);
  const auto model = network.model(network.settings);
  const std::vector<Tensor> outputs = run(model->graph);
  model->measure(outputs, {{}, {32, 64}});
  if (const auto* poses = dynamic_cast<const PoseModel*>(model.get())) poses->read(outputs, {{}, {32, 64}});
  if (const auto* finder = dynamic_cast<const BoxModel*>(model.get()))
    finder->boxes(model->by_name(outputs), {{}, {32, 64}}, 0);
}

void fuzz_onnx(const Bytes& file) {
  fuzz_network(std::make_shared<onnx::File>(file, [&](const std::string&) { return file; }));
}

void fuzz_zip(const Bytes& file) {
  const Archive archive(file);
  archive.read(archive.only(".onnx"));
}

const std::map<std::string, void (*)(const Bytes&)> parsers{
    {"tflite", [](const Bytes& file) { fuzz_network(open_tflite(file)); }},
    {"onnx", fuzz_onnx},
    {"zip", fuzz_zip},
    {"pipeline", [](const Bytes& file) { settings_in_pipeline(parse_json(file.view)); }},
    {"safetensors", fuzz_safetensors},
    {"config", fuzz_config},
    {"labels", [](const Bytes& file) { parse_coco_labels(file.view, [](const std::string&) {}); }},
    {"npy", [](const Bytes& file) { statistics(parse_npy(file)); }},
    {"nnef", [](const Bytes& file) { statistics(parse_nnef(file)); }},
    {"jsonl",
     [](const Bytes& file) {
       ResultFile(std::make_unique<std::stringstream>(std::string(file.view)), "fuzzed").results(0);
     }},
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const auto parse = parsers.at(environment("POSESCOPE_FUZZ"));
  try {
    parse({{data, size}, nullptr});
  } catch (const Error&) {
  }
  return 0;
}
