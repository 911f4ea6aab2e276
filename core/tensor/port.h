#pragma once

#include "tensor/tensor.h"

namespace posescope {

enum class Direction { input, output };

/// A port is what a program takes or gives at one place.
struct Port {
  std::string name;
  DType type;
  Shape shape, strides;
  Direction direction;
};

/// Fails with the port's name, what it expects and what came.
void check(std::span<const Port> ports, std::span<const Tensor> tensors);

/// Makes zeroed tensors that fit these dense ports.
std::vector<Tensor> tensors_for(std::span<const Port> ports);

}  // namespace posescope
