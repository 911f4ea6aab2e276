#pragma once

#include "importer/builder.h"

namespace posescope {

/// Works out an equation in NumPy's notation, such as "bhqd,bhkd->bhqk", by transposes, products and sums.
Operand einsum(Builder& build, std::string equation, const std::vector<Operand>& operands);

}  // namespace posescope
