#include "tensor/port.h"

#include "base/error.h"
#include "base/text.h"

namespace posescope {
namespace {

void check(const Port& port, const Tensor& tensor) {
  const auto refuse = [&](std::string_view what, std::string_view expected, std::string_view came) {
    fail("{} '{}' expects {} {}, but got {}", port.direction == Direction::input ? "input" : "output", port.name, what,
         expected, came);
  };
  if (!tensor) refuse("shape", to_string(port.shape), "no tensor");
  if (tensor.type != port.type) refuse("type", info(port.type).name, info(tensor.type).name);
  if (tensor.shape != port.shape) refuse("shape", to_string(port.shape), to_string(tensor.shape));
  for (size_t axis = 0; axis < port.shape.size(); ++axis) {
    // The stride of an axis with one element is never used.
    if (port.shape[axis] > 1 && tensor.strides[axis] != port.strides[axis])
      refuse("strides", to_string(port.strides), to_string(tensor.strides));
  }
}

}  // namespace

void check(std::span<const Port> ports, std::span<const Tensor> tensors) {
  if (ports.size() != tensors.size()) {
    std::vector<std::string> names;
    for (const Port& port : ports) names.push_back(port.name);
    fail("expected {} tensor(s) for {}, but got {}", ports.size(), join(names, ", "), tensors.size());
  }
  for (size_t i = 0; i < ports.size(); ++i) check(ports[i], tensors[i]);
}

std::vector<Tensor> tensors_for(std::span<const Port> ports) {
  std::vector<Tensor> tensors;
  for (const Port& port : ports) tensors.push_back(Tensor::zeros(port.type, port.shape));
  return tensors;
}

}  // namespace posescope
