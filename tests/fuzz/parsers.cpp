// libFuzzer's way into each parser. POSESCOPE_FUZZ names the one to try. A parser may refuse, and do nothing worse.
#include <map>

#include "models/tflite.h"
#include "models/vitpose.h"
#include "results/recording.h"
#include "tensor/compare.h"
#include "tensor/formats.h"

using namespace posescope;

namespace {

/// Reads every weight, so that a view past the file's end shows.
void touch(const Graph& graph) {
  for (const Value& value : graph.values) {
    if (value.constant && value.constant.size() < 100'000) statistics(value.constant);
  }
}

void fuzz_config(const Bytes& file) {
  static const auto tensors = parse_safetensors(map_file(TESTS "/checkpoints/simple/model.safetensors"));
  build_vitpose(parse_vitpose_config(file.view), tensors);
}

void fuzz_safetensors(const Bytes& file) {
  for (const NamedTensor& entry : parse_safetensors(file)) statistics(entry.tensor);
}

const std::map<std::string, void (*)(const Bytes&)> parsers{
    {"tflite", [](const Bytes& file) { touch(parse_tflite(file)); }},
    {"safetensors", fuzz_safetensors},
    {"config", fuzz_config},
    {"npy", [](const Bytes& file) { statistics(parse_npy(file)); }},
    {"nnef", [](const Bytes& file) { statistics(parse_nnef(file)); }},
    {"jsonl", [](const Bytes& file) { Recording(file).results({}); }},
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
