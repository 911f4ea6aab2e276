#include "tensor/compare.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace posescope {
namespace {

/// Reads a tensor a few elements at a time, so that no copy of it is needed.
class Reader {
 public:
  explicit Reader(const Tensor& tensor) : tensor_(tensor), size_(tensor.size()) {}

  Exact next() {
    if (at_ % chunk == 0) read_values(tensor_, at_, std::span(values_).first(std::min(chunk, size_ - at_)));
    return values_[at_++ % chunk];
  }

 private:
  static constexpr int64_t chunk = 512;
  const Tensor& tensor_;
  int64_t size_, at_ = 0;
  std::array<Exact, chunk> values_{};
};

}  // namespace

double Difference::mean_squared() const { return elements > 0 ? squared_error / static_cast<double>(elements) : 0; }

double Difference::relative() const { return squared_error == 0 ? 0 : std::sqrt(squared_error / squared_a); }

void Difference::add(const Difference& other) {
  if (elements == 0 || other.max_abs > max_abs) {
    max_abs = other.max_abs;
    worst = other.worst;
    worst_a = other.worst_a;
    worst_b = other.worst_b;
  }
  elements += other.elements;
  mismatches += other.mismatches;
  not_finite += other.not_finite;
  squared_error += other.squared_error;
  squared_a += other.squared_a;
  largest_a = std::max(largest_a, other.largest_a);
  largest_b = std::max(largest_b, other.largest_b);
}

Difference compare(const Tensor& a, const Tensor& b, double tolerance) {
  if (a.shape != b.shape) fail("the shapes differ: {} and {}", to_string(a.shape), to_string(b.shape));
  Difference result;
  result.elements = a.size();
  Reader reader_a(a), reader_b(b);
  int64_t worst = 0;
  for (int64_t i = 0; i < result.elements; ++i) {
    const Exact exact_a = reader_a.next(), exact_b = reader_b.next();
    const double x = exact_a.nearest, y = exact_b.nearest;
    const bool finite = std::isfinite(x) && std::isfinite(y);
    const double error = finite ? std::abs(exact_a - exact_b) : INFINITY;
    if (i == 0 || error > result.max_abs) {
      result.max_abs = error;
      result.worst_a = x;
      result.worst_b = y;
      worst = i;
    }
    result.not_finite += finite ? 0 : 1;
    result.mismatches += !finite || error > tolerance ? 1 : 0;
    result.squared_error += error * error;
    result.squared_a += finite ? x * x : 0;
    result.largest_a = std::max(result.largest_a, std::abs(x));
    result.largest_b = std::max(result.largest_b, std::abs(y));
  }
  result.worst = index_of(worst, a.shape);
  return result;
}

bool all_finite(const Tensor& tensor) {
  // Zero times NaN or infinity is NaN. Sums that are kept side by side let the compiler use vectors.
  constexpr size_t width = 4, ways = 4;
  std::array<std::array<float, width>, ways> sums{};
  std::span<const float> rest(tensor.floats(), tensor.size());
  for (; rest.size() >= ways * width; rest = rest.subspan(ways * width)) {
#pragma GCC unroll 4
    for (size_t way = 0; way < ways; ++way) {
      for (size_t i = 0; i < width; ++i) sums[way][i] += 0 * rest[way * width + i];
    }
  }
  const auto finite = [](std::span<const float> values) {
    return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
  };
  return finite(rest) && std::ranges::all_of(sums, finite);
}

Statistics statistics(const Tensor& tensor) {
  Statistics result;
  Reader reader(tensor);
  double seen = 0, spread = 0;
  for (int64_t left = tensor.size(); left > 0; --left) {
    const double value = reader.next().nearest;
    if (!std::isfinite(value)) {
      ++result.not_finite;
      continue;
    }
    result.least = std::min(result.least, value);
    result.most = std::max(result.most, value);
    const double delta = value - result.mean;
    result.mean += delta / ++seen;
    spread += delta * (value - result.mean);
  }
  result.deviation = seen > 0 ? std::sqrt(spread / seen) : 0;
  return result;
}

}  // namespace posescope
