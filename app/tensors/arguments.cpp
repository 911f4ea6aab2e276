#include "tensors/arguments.h"

#include "base/error.h"
#include "base/mapped_file.h"
#include "base/series.h"
#include "base/text.h"

namespace posescope::app {

int64_t parse_count(const std::string& text, std::string_view what) {
  const double number = parse_number(text).value_or(-1);
  if (number < 0 || number > 1e15 || number != std::floor(number)) fail("{} takes whole numbers, not '{}'", what, text);
  return static_cast<int64_t>(number);
}

RawLayout layout_of(const RawOptions& options) {
  RawLayout layout;
  if (!options.type.empty()) layout.type = parse_dtype(options.type);
  if (options.shape.empty()) return layout;
  Shape& shape = layout.shape.emplace();
  for (const std::string& extent : split(options.shape, options.shape.find('x') == std::string::npos ? ',' : 'x'))
    shape.push_back(parse_count(extent, "--shape"));
  return layout;
}

std::vector<NumberedFile> files_of(const std::string& argument) {
  const auto series = Series::parse(argument);
  if (!series) return {{argument, std::nullopt}};
  std::vector<NumberedFile> files;
  for (const int64_t number : series->unbroken_numbers()) files.push_back({series->file(number), number});
  return files;
}

Tensor read_one(const fs::path& path, const std::string& name, const RawLayout& raw) {
  const std::vector<NamedTensor> tensors = read_tensors(path, raw);
  const Tensor tensor =
      with_context(path.string(), [&] { return pick_tensor(tensors, tensors.size() == 1 ? "" : name); });
  if (!is_mapped(tensor.owner)) return tensor;
  // A copy can't change under the command that uses it.
  Tensor copy = tensor.clone();
  require_unchanged(tensor.owner);
  return copy;
}

}  // namespace posescope::app
