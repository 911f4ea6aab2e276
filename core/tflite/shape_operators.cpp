#include <algorithm>

#include "importer/padding.h"
#include "tflite/operators.h"

namespace posescope::tflite {
namespace {

int64_t one_integer(const Call& call, size_t input) {
  const Shape given = call.integers(input);
  if (given.size() != 1) fail("input {} must be one number", input);
  return given[0];
}

std::vector<Operand> all_inputs(const Call& call) {
  std::vector<Operand> parts{call[0]};
  for (size_t i = 1; i < call.inputs.size(); ++i) parts.push_back(call[i]);
  return parts;
}

Operand to_stated_shape(const Call& call) { return call.build.reshaped_as_stated(call[0], call.shape); }

/// The stated shape is only an example in a network whose size is free.
Operand reshape(const Call& call) {
  return call.has(1) && call[1].constant ? call.build.reshaped_as_stated(call[0], call.integers(1))
                                         : to_stated_shape(call);
}

Operand concatenation(const Call& call) {
  const auto& options = required(call.op.options_as_ConcatOptions());
  return with_activation(call.build, options.activation(),
                         call.build.joined(all_inputs(call), call[0].axis(options.axis())));
}

Operand pack(const Call& call) {
  const int64_t stated = required(call.op.options_as_PackOptions()).axis(),
                axis = stated + (stated < 0 ? call[0].rank() + 1 : 0);
  if (axis < 0 || axis > call[0].rank()) fail("there can be no axis {}", stated);
  Shape shape = call[0].shape;
  shape.insert(shape.begin() + axis, 1);
  std::vector<Operand> parts = all_inputs(call);
  for (Operand& part : parts) part = call.build.reshaped(part, shape);
  return call.build.joined(parts, axis);
}

Operand unpack(const Call& call) {
  const int64_t axis = call[0].axis(required(call.op.options_as_UnpackOptions()).axis());
  return picked(call.build, call[0], axis, integers({call.output}).constant.reshaped({}));
}

Operand split(const Call& call) {
  const Operand& x = call[1];
  const int64_t axis = x.axis(one_integer(call, 0)), length = x.shape[axis] / required(call.op.outputs()).size();
  return call.build.sliced(x, axis, call.output * length, length);
}

/// One of the sizes may be -1, and takes what is left.
Operand split_by_sizes(const Call& call) {
  const int64_t axis = call[0].axis(one_integer(call, 2)), length = call[0].shape[axis];
  Shape sizes = call.integers(1);
  if (call.output >= std::ssize(sizes)) fail("it needs one size for each output");
  int64_t left = length, first = 0;
  for (int64_t& size : sizes) {
    size = std::min(size, length);
    left -= std::max<int64_t>(size, 0);
  }
  for (int64_t& size : sizes) size = size < 0 ? std::max<int64_t>(left, 0) : size;
  for (int64_t part = 0; part < call.output; ++part) first += sizes[part];
  return call.build.sliced(call[0], axis, first, sizes[call.output]);
}

Operand slice(const Call& call) {
  const Shape starts = call.integers(1), sizes = call.integers(2);
  Operand x = call[0];
  if (std::ssize(starts) != x.rank() || sizes.size() != starts.size()) fail("it needs a start and size for each axis");
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    x = strided_slice(call.build, x, axis, starts[axis], INT64_MAX, 1);
    if (sizes[axis] >= 0) x = strided_slice(call.build, x, axis, 0, sizes[axis], 1);
  }
  return x;
}

/// Each entry of the lists is one item of a Python subscript. The masks say which items are special.
Operand subscript(const Call& call) {
  const auto& options = required(call.op.options_as_SliceOptions());
  const Shape starts = call.integers(1), ends = call.integers(2), strides = call.integers(3);
  const int64_t items = std::ssize(starts);
  if (ends.size() != starts.size() || strides.size() != starts.size() || items > 16 || options.offset())
    fail("it needs one start, end and step for each axis");
  Operand x = call[0];
  Shape shape;
  int64_t axis = 0;
  for (int64_t i = 0; i < items; ++i) {
    const auto has = [&](int mask) { return (mask >> i & 1) != 0; };
    if (has(options.ellipsis_mask())) {
      const auto later = static_cast<unsigned>(~options.new_axis_mask() & ((1 << items) - 1)) >> (i + 1);
      while (axis < x.rank() - std::popcount(later)) shape.push_back(x.shape[axis++]);
    } else if (has(options.new_axis_mask())) {
      shape.push_back(1);
    } else if (has(options.shrink_mask())) {
      const int64_t length = x.shape[x.axis(axis)], start = has(options.begin_mask()) ? 0 : starts[i];
      x = call.build.taken(x, axis++, {start + (start < 0 ? length : 0)});
    } else {
      const int64_t far = strides[i] < 0 ? -INT32_MAX : INT32_MAX;
      x = strided_slice(call.build, x, x.axis(axis), has(options.begin_mask()) ? -far : starts[i],
                        has(options.end_mask()) ? far : ends[i], strides[i]);
      shape.push_back(x.shape[axis++]);
    }
  }
  shape.insert(shape.end(), x.shape.begin() + axis, x.shape.end());
  return call.build.reshaped(x, shape);
}

Operand gather(const Call& call) {
  const auto& options = required(call.op.options_as_GatherOptions());
  if (options.batch_dims() != 0) fail("batch_dims is not supported");
  return picked(call.build, call[0], call[0].axis(options.axis()), call[1]);
}

Operand tile(const Call& call) { return tiled_by(call.build, call[0], call.integers(1)); }

Operand pad(const Call& call, bool mirrors) {
  const Shape sides = call.integers(1);
  if (std::ssize(sides) != 2 * call[0].rank()) fail("it needs two sides for each axis");
  const std::vector<double> value = call.has(2) ? call.build.values(call[2]) : std::vector{0.0};
  if (value.size() != 1) fail("input 2 must be one number");
  // A network that was converted from ONNX may pad a picture that still has its channels first.
  const bool is_picture = call[0].rank() == 4 && (sides[2] != 0 || sides[3] != 0);
  const Shape order = is_picture ? channels_first : in_order(call[0].rank());
  Margins margins;
  for (const int64_t axis : order) {
    margins.before.push_back(sides[2 * axis]);
    margins.after.push_back(sides[2 * axis + 1]);
  }
  const Operand x = call.build.transposed(call[0], order);
  const auto* mirror = call.op.options_as_MirrorPadOptions();
  const Operand padded =
      mirrors ? padded_from_itself(call.build, x, margins,
                                   mirror != nullptr && mirror->symmetric() != 0 ? Border::symmetric : Border::reflect)
              : padded_with(call.build, x, margins, static_cast<float>(value[0]));
  return call.build.transposed(padded, inverse(order));
}

Operand depth_to_space(const Call& call) {
  const DepthToSpace op{required(call.op.options_as_DepthToSpaceOptions()).block()};
  return call.build.transposed(call.build.on_picture(op, call.build.transposed(call[0], channels_first)),
                               channels_last);
}

}  // namespace

Operators shape_operators() {
  return {{"RESHAPE", reshape},
          {"SQUEEZE", to_stated_shape},
          {"EXPAND_DIMS", to_stated_shape},
          {"SHAPE", [](const Call& call) { return integers(call.build.stated_shape(call[0])); }},
          {"TRANSPOSE", [](const Call& call) { return call.build.transposed(call[0], call.integers(1)); }},
          {"CONCATENATION", concatenation},
          {"PACK", pack},
          {"UNPACK", unpack},
          {"SPLIT", split},
          {"SPLIT_V", split_by_sizes},
          {"SLICE", slice},
          {"STRIDED_SLICE", subscript},
          {"GATHER", gather},
          {"TILE", tile},
          {"BROADCAST_TO", [](const Call& call) { return broadcast_to(call.build, call[0], call.integers(1)); }},
          {"PAD", [](const Call& call) { return pad(call, false); }},
          {"PADV2", [](const Call& call) { return pad(call, false); }},
          {"MIRROR_PAD", [](const Call& call) { return pad(call, true); }},
          {"DEPTH_TO_SPACE", depth_to_space}};
}

}  // namespace posescope::tflite
