#include <algorithm>

#include "base/error.h"
#include "base/limits.h"
#include "importer/padding.h"
#include "onnx/import/operators.h"

namespace posescope::onnx {
namespace {

/// Counts a negative place from the end, and keeps any place within the bounds.
int64_t held_within(int64_t place, int64_t length, int64_t least, int64_t most) {
  return std::max(least, std::min(place < 0 ? place + length : place, most));
}

Operand constant(const Call& call) {
  const Tensor value = call.stated_value();
  if (!value) fail("only dense numbers are supported");
  return value;
}

Operand constant_of_shape(const Call& call) {
  const Tensor value = call.stated_value();
  const Shape shape = call.integers(0);
  call.build.spend(count(shape));
  return (value ? value.reshaped({}) : number(0).constant).repeated(shape).clone();
}

Operand shape_of(const Call& call) {
  const Operand& x = call[0];
  const int64_t first = held_within(call.integer("start", 0), x.rank(), 0, x.rank()),
                end = held_within(call.integer("end", x.rank()), x.rank(), first, x.rank());
  const Shape shape = call.build.stated_shape(x);
  return integers({shape.begin() + first, shape.begin() + end});
}

Operand range(const Call& call) {
  const double first = call.real(0), stride = call.real(2),
               length = std::max(std::ceil((call.real(1) - first) / stride), 0.0);
  call.build.spend(length < limits::tensor_elements ? static_cast<int64_t>(length) : INT64_MAX);
  std::vector<double> values(static_cast<size_t>(length));
  for (size_t i = 0; i < values.size(); ++i) values[i] = first + static_cast<double>(i) * stride;
  return call.build.constant(call.constant(0).type, {std::ssize(values)}, values);
}

/// Every backend chooses its own precision, so a cast between floating types does nothing.
Operand cast(const Call& call, DType type) {
  const Operand& x = call[0];
  if (is_real(type) && (!x.constant || is_real(x.constant.type))) return x;
  if (!x.constant) fail("a cast of computed values to {} is not supported", info(type).name);
  std::vector<double> values = call.build.values(x);
  for (double& value : values) value = type == DType::boolean ? static_cast<double>(value != 0) : value;
  return call.build.constant(is_real(type) ? DType::f32 : type, x.shape, values);
}

Operand reshape(const Call& call) {
  const Shape before = call.build.stated_shape(call[0]);
  Shape shape = call.integers(1);
  for (size_t axis = 0; axis < std::min(shape.size(), before.size()); ++axis) {
    if (shape[axis] == 0 && call.integer("allowzero", 0) == 0) shape[axis] = before[axis];
  }
  return call.build.reshaped_as_stated(call[0], shape);
}

Operand flatten(const Call& call) {
  const Operand& x = call[0];
  const auto middle = x.shape.begin() + held_within(call.integer("axis", 1), x.rank(), 0, x.rank());
  if (middle != x.shape.end()) call.build.mixing_axis(x, middle - x.shape.begin());
  return call.build.reshaped(x, {count({x.shape.begin(), middle}), count({middle, x.shape.end()})});
}

Operand squeeze(const Call& call) {
  const Shape axes = call.list("axes", 1);
  Shape shape = call[0].shape;
  for (const int64_t axis : axes) shape[call[0].axis(axis)] = -1;
  std::erase(shape, axes.empty() ? 1 : -1);
  return call.build.reshaped(call[0], shape);
}

Operand unsqueeze(const Call& call) {
  Shape axes = call.list("axes", 1), shape = call[0].shape;
  for (int64_t& axis : axes) axis += axis < 0 ? std::ssize(shape) + std::ssize(axes) : 0;
  std::ranges::sort(axes);
  for (const int64_t axis : axes) {
    if (axis < 0 || axis > std::ssize(shape) || axis >= limits::tensor_rank) fail("there can be no axis {}", axis);
    shape.insert(shape.begin() + axis, 1);
    count(shape);
  }
  return call.build.reshaped(call[0], shape);
}

Operand transpose(const Call& call) {
  Shape reversed = in_order(call[0].rank());
  std::ranges::reverse(reversed);
  return call.build.transposed(call[0], call.integers("perm", reversed));
}

Operand concat(const Call& call) { return call.build.joined(call.all(), call[0].axis(call.integer("axis", 0))); }

Operand slice(const Call& call) {
  const Shape starts = call.list("starts", 1), ends = call.list("ends", 2), named = call.list("axes", 3),
              axes = named.empty() ? in_order(starts.size()) : named,
              strides = call.has(4) ? call.integers(4) : Shape(starts.size(), 1);
  Operand x = call[0];
  if (ends.size() != starts.size() || axes.size() != starts.size() || strides.size() != starts.size() ||
      std::ssize(starts) > x.rank())
    fail("it needs one start, end and step for each axis");
  for (size_t i = 0; i < starts.size(); ++i)
    x = strided_slice(call.build, x, x.axis(axes[i]), starts[i], ends[i], strides[i]);
  return x;
}

Operand split(const Call& call) {
  const int64_t axis = call[0].axis(call.integer("axis", 0)), length = call[0].shape[axis];
  Shape sizes = call.list("split", 1);
  call.build.spend(call.outputs);
  if (sizes.empty())
    sizes.assign(call.outputs, (length + call.outputs - 1) / call.outputs);  // The last may be cut short.
  if (std::ssize(sizes) != call.outputs) fail("it needs one size for each output");
  int64_t first = 0;
  const auto size = [&](int64_t part) { return std::clamp<int64_t>(sizes[part], 0, length - first); };
  for (int64_t part = 0; part < call.output; ++part) first += size(part);
  return call.build.sliced(call[0], axis, first, size(call.output));
}

Operand gather(const Call& call) {
  return picked(call.build, call[0], call[0].axis(call.integer("axis", 0)), call.constant(1));
}

Operand expand(const Call& call) { return broadcast_to(call.build, call[0], call.integers(1)); }

Operand tile(const Call& call) {
  const Shape times = call.integers(1);
  if (!times.empty() && times[0] != 1) call.build.mixing_axis(call[0], 0);
  return tiled_by(call.build, call[0], times);
}

Operand pad(const Call& call) {
  const Shape given = call.list("pads", 1), axes = call.has(3) ? call.integers(3) : in_order(call[0].rank());
  if (given.size() != 2 * axes.size()) fail("it needs two sides for each axis");
  Shape before(call[0].rank()), after = before;
  for (size_t i = 0; i < axes.size(); ++i) {
    before[call[0].axis(axes[i])] = given[i];
    after[call[0].axis(axes[i])] = given[axes.size() + i];
  }
  const std::map<std::string, Border> borders{
      {"edge", Border::edge}, {"reflect", Border::reflect}, {"wrap", Border::wrap}};
  const std::string mode = call.choice("mode", {"constant", "edge", "reflect", "wrap"});
  if (mode != "constant") return padded_from_itself(call.build, call[0], {before, after}, borders.at(mode));
  return padded_with(call.build, call[0], {before, after}, call.has(2) ? call.real(2) : call.real("value", 0));
}

Operand dropout(const Call& call) {
  const bool drops = !call.has(1) || call.real(1) != 0;
  if (drops && call.has(2) && call.real(2) != 0) fail("it is in training mode");
  return call[0];
}

Operand depth_to_space(const Call& call) {
  const DepthToSpace op{call.integer("blocksize", 1)};
  if (call.choice("mode", {"DCR", "CRD"}) == "DCR" || call[0].rank() != 4) return call.build.on_picture(op, call[0]);
  // In PyTorch's order the channel varies slowest.
  const int64_t channels = output_shape(op, {pick(call[0].shape, channels_last)})[3];
  call.build.spend(call[0].shape[1]);
  Shape places = in_order(call[0].shape[1]);
  for (int64_t& place : places) place = place % channels * op.block * op.block + place / channels;
  return call.build.on_picture(op, call.build.taken(call[0], 1, places));
}

}  // namespace

Operators shape_operators() {
  return {{"Identity", [](const Call& call) { return call[0]; }},
          {"Dropout", dropout},
          {"Constant", constant},
          {"ConstantOfShape", constant_of_shape},
          {"Shape", shape_of},
          {"Range", range},
          {"Cast", [](const Call& call) { return cast(call, element_type(call.integer("to", 0))); }},
          {"CastLike", [](const Call& call) { return cast(call, call[1].constant.type); }},
          {"Reshape", reshape},
          {"Flatten", flatten},
          {"Squeeze", squeeze},
          {"Unsqueeze", unsqueeze},
          {"Transpose", transpose},
          {"Concat", concat},
          {"Slice", slice},
          {"Split", split},
          {"Gather", gather},
          {"Expand", expand},
          {"Tile", tile},
          {"Pad", pad},
          {"DepthToSpace", depth_to_space}};
}

}  // namespace posescope::onnx
