#include "importer/resampling.h"

#include "base/error.h"
#include "importer/layers.h"

namespace posescope {
namespace {

void require_pixels(const Operand& x) {
  require_picture(x);
  if (count(x.shape) == 0) fail("an empty picture can't be resized");
}

/// Tells whether the graph's own resizing, in this mode, takes an axis from these places.
bool resizes_so(Resize::Mode mode, const std::vector<double>& places, int64_t from) {
  const int64_t to = std::ssize(places);
  if (mode == Resize::Mode::repeat && to % from != 0) return false;
  return std::ranges::all_of(in_order(to), [&](int64_t i) {
    const ResizeTap tap = resize_tap(i, from, to, mode);
    return std::abs(static_cast<double>(tap.first) + (tap.second > tap.first ? tap.weight : 0) - places[i]) < 1e-5;
  });
}

Operand resampled_along(Builder& build, const Operand& x, int64_t axis, const std::vector<double>& places) {
  Shape before, after, shape(4, 1);
  std::vector<double> weights;
  for (const double place : places) {
    before.push_back(static_cast<int64_t>(place));
    after.push_back(static_cast<int64_t>(std::ceil(place)));
    weights.push_back(place - std::floor(place));
  }
  const Operand first = build.taken(x, axis, before);
  if (before == after) return first;
  shape[axis] = std::ssize(places);
  const Operand rise = build.combined(Combine::Kind::subtract, build.taken(x, axis, after), first);
  return build.combined(Combine::Kind::add, first,
                        build.combined(Combine::Kind::multiply, rise, build.constant(DType::f32, shape, weights)));
}

double keys_kernel(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return a * (((distance - 5) * distance + 8) * distance - 4);
}

/// Each new row or column is a weighted sum of the old ones, so the whole is one product with a constant matrix.
Operand cubic_along(Builder& build, const Operand& x, int64_t axis, const std::vector<double>& places,
                    const Cubic& cubic) {
  const int64_t from = x.shape[axis], to = std::ssize(places);
  build.spend(count({to, from}));
  std::vector<double> weights(to * from);
  for (int64_t i = 0; i < to; ++i) {
    const std::span row(weights.data() + i * from, from);
    const auto first = static_cast<int64_t>(std::floor(places[i])) - 1;
    double sum = 0;
    for (int64_t tap = first; tap < first + 4; ++tap) {
      if (cubic.excludes_outside && (tap < 0 || tap >= from)) continue;
      const double weight = keys_kernel(std::abs(static_cast<double>(tap) - places[i]), cubic.a);
      row[std::clamp<int64_t>(tap, 0, from - 1)] += weight;
      sum += weight;
    }
    for (double& weight : row) weight /= sum;
  }
  const Tensor matrix = build.constant(DType::f32, {to, 1, 1, from}, weights).constant;
  return build.along(axis, Conv{}, x,
                     {build.weights(matrix, "weight"), build.weights(Tensor::zeros(DType::f32, {to}), "bias")});
}

}  // namespace

Operand resampled(Builder& build, const Operand& x, Sources sources) {
  require_pixels(x);
  for (size_t axis = 0; axis < 2; ++axis) {
    build.spend(std::ssize(sources[axis]));
    for (double& place : sources[axis]) place = std::clamp(place, 0.0, static_cast<double>(x.shape[2 + axis] - 1));
  }
  for (const Resize::Mode mode : {Resize::Mode::repeat, Resize::Mode::half_pixel, Resize::Mode::corners}) {
    if (resizes_so(mode, sources[0], x.shape[2]) && resizes_so(mode, sources[1], x.shape[3]))
      return build.on_picture(Resize{std::ssize(sources[0]), std::ssize(sources[1]), mode}, x);
  }
  return resampled_along(build, resampled_along(build, x, 2, sources[0]), 3, sources[1]);
}

Operand resampled(Builder& build, Operand x, const Sources& sources, const Cubic& cubic) {
  require_pixels(x);
  for (const int64_t axis : {0, 1}) x = cubic_along(build, x, 2 + axis, sources.at(axis), cubic);
  return x;
}

}  // namespace posescope
