#include "importer/quantization.h"

#include "base/error.h"

namespace posescope {

void Quantization::set_range(DType type, int64_t bits) {
  const float levels = std::exp2(static_cast<float>(bits > 0 ? bits : 8 * info(type).size));
  least = info(type).kind == Kind::signed_integer ? -levels / 2 : 0;
  most = least + levels - 1;
}

Quantize Quantization::rounding() const {
  if (scales.size() != 1 || zero_points.size() != 1) fail("only weights can have a scale for each channel");
  if (!(scales[0] > 0)) fail("a scale of {} makes no sense", scales[0]);
  return {scales[0], (least - zero_points[0]) * scales[0], (most - zero_points[0]) * scales[0],
          ties_away ? 0x1p-12F : 0};
}

Tensor Quantization::real_numbers(const Tensor& integers) const {
  const int64_t rank = std::ssize(integers.shape);
  const auto channels = static_cast<int64_t>(std::max(scales.size(), zero_points.size()));
  // Some converters give a bias the axis of its weights.
  const int64_t along = rank == 1 ? 0 : axis + (axis < 0 ? rank : 0);
  const auto fits = [&](const std::vector<float>& list) { return list.size() == 1 || std::ssize(list) == channels; };
  if (!fits(scales) || !fits(zero_points) ||
      (channels != 1 && (along < 0 || along >= rank || integers.shape[along] != channels)))
    fail("{} scales don't fit shape {}", scales.size(), to_string(integers.shape));

  const Tensor real = Tensor::zeros(DType::f32, integers.shape);
  copy(integers, real);
  const int64_t size = real.size(), run = channels == 1 ? size : AxisSplit(real.shape, along).inner;
  for (int64_t first = 0; first < size; first += run) {
    const auto channel = static_cast<size_t>(first / run);
    const float scale = scales[channel % scales.size()], zero = zero_points[channel % zero_points.size()];
    for (float& value : std::span(real.floats() + first, run)) value = (value - zero) * scale;
  }
  return real;
}

Tensor unpack_nibbles(std::string_view packed, DType type, const Shape& shape) {
  const int64_t size = count(shape);
  if (std::ssize(packed) != (size + 1) / 2) fail("its data don't fill shape {}", to_string(shape));
  const Tensor unpacked = Tensor::zeros(type, shape);
  for (int64_t i = 0; i < size; ++i) {
    const int nibble = static_cast<uint8_t>(packed[i / 2]) >> (4 * (i % 2)) & 15;
    unpacked.data[i] = static_cast<std::byte>(type == DType::i8 && nibble > 7 ? nibble - 16 : nibble);
  }
  return unpacked;
}

}  // namespace posescope
