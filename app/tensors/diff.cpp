#include "base/error.h"
#include "base/text.h"
#include "tensors/arguments.h"

namespace posescope::app {
namespace {

/// Returns the part of the tensor that a range for each axis gives, as in "0,8:24,:". `origin` is set to where it
/// begins.
Tensor region_of(Tensor tensor, const std::string& region, Shape& origin) {
  origin.assign(tensor.shape.size(), 0);
  const std::vector<std::string> ranges = region.empty() ? std::vector<std::string>() : split(region, ',');
  if (ranges.size() > origin.size())
    fail("--region has {} ranges, but shape {} has {} axes", ranges.size(), to_string(tensor.shape), origin.size());
  for (size_t axis = 0; axis < ranges.size(); ++axis) {
    const std::vector<std::string> ends = split(ranges[axis], ':');
    origin[axis] = ends[0].empty() ? 0 : parse_count(ends[0], "--region");
    int64_t end = tensor.shape[axis];
    if (!ends.back().empty()) end = ends.size() == 1 ? origin[axis] + 1 : parse_count(ends[1], "--region");
    if (ends.size() > 2 || end == origin[axis])
      fail("--region takes a range such as 8:24 per axis, not '{}'", ranges[axis]);
    tensor = tensor.slice(axis, origin[axis], end);
  }
  return tensor;
}

/// runvx gives tensors of rank 1 and 3 a leading 1 in its .dat files.
Tensor without_runvx_axis(const Tensor& tensor, const fs::path& path, const Shape& other) {
  const bool gained = extension_of(path) == ".dat" && (other.size() == 1 || other.size() == 3) &&
                      tensor.shape.size() == other.size() + 1 && tensor.shape[0] == 1;
  return gained ? tensor.reshaped({tensor.shape.begin() + 1, tensor.shape.end()}) : tensor;
}

}  // namespace

int diff(const DiffOptions& options) {
  const std::vector<NumberedFile> as = files_of(options.a), bs = files_of(options.b);
  if (as.size() != bs.size())
    fail("the series differ in length: {} has {} file(s), and {} has {}", options.a, as.size(), options.b, bs.size());
  // With only a limit on the mean, no single finite element is a mismatch.
  const double max_error = options.max_error.value_or(options.mean_error ? INFINITY : 0);
  const RawLayout raw = layout_of(options.raw);
  size_t failed = 0;
  for (size_t i = 0; i < as.size(); ++i) {
    const Tensor read_b = read_one(bs[i].path, options.tensor, raw);
    const Tensor a = without_runvx_axis(read_one(as[i].path, options.tensor, raw), as[i].path, read_b.shape),
                 b = without_runvx_axis(read_b, bs[i].path, a.shape);
    if (a.shape != b.shape)
      fail("the shapes differ: {} is {}, and {} is {}", as[i].path.string(), to_string(a.shape), bs[i].path.string(),
           to_string(b.shape));
    Shape worst;
    const Difference d = compare(region_of(a, options.region, worst), region_of(b, options.region, worst), max_error);

    for (size_t axis = 0; axis < worst.size(); ++axis) worst[axis] += d.worst[axis];
    const bool match = d.mismatches == 0 && d.mean_squared() <= options.mean_error.value_or(INFINITY);
    failed += match ? 0 : 1;
    print_out("{}: {} and {}\n", match ? "match" : "MISMATCH", as[i].path.string(), bs[i].path.string());
    print_out("  max abs error {:.6g} at {}: {:.9g} and {:.9g}\n  mean squared error {:.6g}\n", d.max_abs,
              to_string(worst), d.worst_a, d.worst_b, d.mean_squared());
    print_out("  elements: {} match, {} mismatch{}\n", d.elements - d.mismatches, d.mismatches,
              d.not_finite > 0 ? fmt::format(", of which {} are NaN or infinite", d.not_finite) : "");
  }
  if (as.size() > 1) print_out("files: {} match, {} mismatch\n", as.size() - failed, failed);
  return failed > 0 ? comparison_failed : success;
}

}  // namespace posescope::app
