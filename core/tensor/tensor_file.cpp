#include "tensor/tensor_file.h"

#include <algorithm>

#include "base/input_file.h"
#include "base/limits.h"
#include "base/mapped_file.h"
#include "base/output_file.h"
#include "tensor/formats.h"

namespace posescope {

Tensor tensor_in(const Bytes& file, size_t offset, DType type, const Shape& shape) {
  const int64_t needed = count(shape) * info(type).size, present = std::ssize(file.view) - static_cast<int64_t>(offset);
  if (present != needed) {
    fail("the file is {}: shape {} of {} needs {} bytes of data, and there are {}",
         present < needed ? "truncated" : "too long", to_string(shape), info(type).name, needed,
         std::max<int64_t>(present, 0));
  }
  return Tensor::view(type, shape, file.view.data() + offset, file.owner);
}

std::vector<NamedTensor> read_tensors(const fs::path& path, const RawLayout& raw) {
  const std::string extension = extension_of(path), name = path.stem().string();
  if (extension == ".safetensors") {
    const Bytes weights = load_weights(path);
    return with_context(path.string(), [&] { return parse_safetensors(weights); });
  }
  const bool is_npy = extension == ".npy", is_nnef = extension == ".dat" || extension == ".nnef";
  if (!is_npy && !is_nnef && !raw.type) {
    const std::string start = read_file_start(path);
    with_context(path.string(), [&] {
      fail_as_foreign(start, "a .npy, .dat or .safetensors file; for raw data, give --type and --shape");
    });
  }
  const Bytes file = read_file(path, limits::tensor_file_bytes);
  const Tensor tensor = with_context(path.string(), [&] {
    if (is_npy) return parse_npy(file);
    if (is_nnef) return parse_nnef(file);
    const Shape one_axis{std::ssize(file.view) / info(*raw.type).size};
    return tensor_in(file, 0, *raw.type, raw.shape.value_or(one_axis));
  });
  return {{name, tensor}};
}

Tensor pick_tensor(const std::vector<NamedTensor>& tensors, const std::string& name) {
  if (name.empty() && tensors.size() == 1) return tensors[0].tensor;
  if (name.empty()) fail("the file holds {} tensors; name one", tensors.size());
  const auto found = std::ranges::find(tensors, name, &NamedTensor::name);
  if (found == tensors.end()) fail("there is no tensor '{}'", name);
  return found->tensor;
}

void check_tensor_extension(const fs::path& path) {
  for (const char* known : {".npy", ".dat", ".safetensors", ".raw", ".bin"}) {
    if (extension_of(path) == known) return;
  }
  fail("{}: a tensor file's name ends in .npy, .dat, .safetensors, .raw or .bin", path.string());
}

void write_tensor(const fs::path& path, const NamedTensor& entry) {
  check_tensor_extension(path);
  const std::string extension = extension_of(path);
  // NNEF has no bfloat16, and float32 holds every such value.
  const bool widen = extension == ".dat" && entry.tensor.type == DType::bf16;
  const Tensor dense = entry.tensor.as(widen ? DType::f32 : entry.tensor.type);
  OutputFile file(path, true);
  if (extension == ".npy") file.write(npy_header(dense));
  if (extension == ".dat") file.write(nnef_header(dense));
  if (extension == ".safetensors") file.write(safetensors_header({entry.name, dense}));
  file.write(dense.bytes());
  file.commit();
}

}  // namespace posescope
