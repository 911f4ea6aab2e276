#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <set>

#include "tensor/tensor.h"

/// Controls the stand-in for Core ML that the real Objective-C++ sources run against on Linux.
namespace coreml_double {

using Tensors = std::map<std::string, posescope::Tensor>;

struct Behaviour {
  std::function<Tensors(const Tensors&)> network;  // the double can't evaluate a program itself
  bool pads_rows = false, returns_float32 = false, ignores_backings = false;
  bool copies_into_backings = false, has_no_pixel_buffers = false, is_virtual = false;
  bool fails_to_compile = false, fails_to_load = false, fails_to_predict = false, throws = false, has_no_plan = false;
  std::string falls_back = "sigmoid";  // the operator that is planned for the CPU
  std::set<std::string> lacks;         // E5 selectors and keys
  bool e5_changes_types = false, e5_runs_nothing = false, e5_drifts = false;
};

struct Counts {
  std::atomic<int> compilations, loads, public_runs, e5_runs, streams_out, live_objects;
  std::atomic<long> compute_units;
  std::atomic<int> encodings, copying_runs;
};

struct Operation {
  std::string type, output;
};
std::vector<Operation> operations_in(const std::string& model_file);

extern Behaviour behaviour;
extern Counts counts;

}  // namespace coreml_double
