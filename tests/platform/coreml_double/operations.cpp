// Not Objective-C++, because today's protobuf headers need a newer Clang than the one that has GNUstep.
#include <fstream>

#include "base/error.h"
#include "double.h"
#include "schema.pb.h"

std::vector<coreml_double::Operation> coreml_double::operations_in(const std::string& model_file) {
  posescope::mil::Model model;
  std::ifstream file(model_file);
  if (!model.ParseFromIstream(&file)) posescope::fail("{} is no Core ML model", model_file);
  std::vector<Operation> operations;
  for (const auto& op : model.program().functions(0).value().blocks(0).value().operations())
    operations.push_back({op.type(), op.outputs(0).name()});
  return operations;
}
