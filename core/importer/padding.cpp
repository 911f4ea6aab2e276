#include "importer/padding.h"

#include <cfloat>

#include "base/error.h"
#include "importer/layers.h"

namespace posescope {
namespace {

/// Takes away what the negative margins ask for, and returns the axes that are still to grow.
Shape trim(Builder& build, Operand& x, Margins& margins) {
  Shape growing;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    int64_t &before = margins.before[axis], &after = margins.after[axis];
    const auto is_too_large = [&](int64_t side) { return side > largest_layer_setting || side < -x.shape[axis]; };
    if (is_too_large(before) || is_too_large(after)) fail("a padding of {} and {} is not supported", before, after);
    const int64_t first = std::max<int64_t>(-before, 0), end = x.shape[axis] + std::min<int64_t>(after, 0);
    if (first > 0 || end < x.shape[axis]) x = build.sliced(x, axis, first, std::max<int64_t>(end - first, 0));
    before = std::max<int64_t>(before, 0);
    after = std::max<int64_t>(after, 0);
    if (before + after > 0) growing.push_back(axis);
  }
  return growing;
}

int64_t place_within(int64_t place, int64_t length, Border border) {
  const auto modulo = [&](int64_t period) { return (place % period + period) % period; };
  if (border == Border::edge || length == 1) return std::clamp<int64_t>(place, 0, length - 1);
  if (border == Border::wrap) return modulo(length);
  if (border == Border::reflect) return std::min(modulo(2 * length - 2), 2 * length - 2 - modulo(2 * length - 2));
  return std::min(modulo(2 * length), 2 * length - 1 - modulo(2 * length));
}

}  // namespace

Operand padded_with(Builder& build, Operand x, const Margins& given, float value) {
  Margins margins = given;
  const Shape axes = trim(build, x, margins);
  if (axes.empty()) return x;
  const auto& [before, after] = margins;
  std::optional<Padding> around_a_picture;
  if (x.rank() == 4 && x.shape[0] == 1 && axes[0] >= 2) around_a_picture = {before[2], before[3], after[2], after[3]};
  if (value == 0 && around_a_picture && (axes[0] == 2 || x.order() == channels_last))
    return build.on_picture(Pad{*around_a_picture}, x);
  Operand padded = x;
  for (const int64_t axis : axes) {
    const auto filled = [&](int64_t length) {
      Shape shape = padded.shape;
      shape[axis] = length;
      return Operand(number(value).constant.repeated(shape));
    };
    padded = build.joined({filled(before[axis]), padded, filled(after[axis])}, axis);
  }
  if (value <= -FLT_MAX && around_a_picture && !x.constant)
    build.padded_for_pools[padded.id] = {x, *around_a_picture, padded};
  return padded;
}

/// Each margin is a few slices that are joined on, since the Neural Engine is reported to take no gather.
Operand padded_from_itself(Builder& build, Operand x, const Margins& given, Border border) {
  Margins margins = given;
  for (const int64_t axis : trim(build, x, margins)) {
    const int64_t length = x.shape[axis];
    if (length == 0) fail("an empty tensor is not supported here");
    std::vector<Operand> parts;
    for (int64_t place = -margins.before[axis]; place < length + margins.after[axis]; ++place) {
      if (place == 0) parts.push_back(x);
      if (place < 0 || place >= length) parts.push_back(build.sliced(x, axis, place_within(place, length, border), 1));
    }
    x = build.joined(parts, axis);
  }
  return x;
}

Operand max_pooled(Builder& build, const Operand& x, MaxPool op) {
  const auto found = x.constant ? build.padded_for_pools.end() : build.padded_for_pools.find(x.id);
  if (found == build.padded_for_pools.end()) return build.on_picture(op, x);
  const auto& [inner, more, padded] = found->second;
  const Padding sum{op.padding.top + more.top, op.padding.left + more.left, op.padding.bottom + more.bottom,
                    op.padding.right + more.right};
  const bool is_that_picture = x.shape == padded.shape && x.strides == padded.strides;
  if (!is_that_picture || std::max({sum.top, sum.left, sum.bottom, sum.right}) >= op.size)
    return build.on_picture(op, x);
  op.padding = sum;
  return build.on_picture(op, inner);
}

}  // namespace posescope
