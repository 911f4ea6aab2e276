#include "onnx/import/file.h"

#include <algorithm>
#include <climits>
#include <map>
#include <set>

#include "base/error.h"
#include "base/limits.h"
#include "base/mapped_file.h"
#include "base/text.h"
#include "onnx.pb.h"

namespace posescope::onnx {
namespace {

constexpr int64_t oldest_opset = 11;

template <class Entries>
std::string value_at(const Entries& entries, std::string_view key) {
  const auto found =
      std::find_if(entries.begin(), entries.end(), [&](const auto& entry) { return entry.key() == key; });
  return found != entries.end() ? found->value() : "";
}

bool lies_in(const fs::path& path, const fs::path& folder) { return *path.lexically_relative(folder).begin() != ".."; }

void refuse_quantized(const proto::Node& node) {
  for (const char* mark : {"Quantize", "Dequantize", "QLinear", "Integer", "NBits", "QGemm"}) {
    if (node.type().find(mark) != std::string::npos)
      fail("this network is quantized (it has {:.40}); use the float32 or float16 file that it was made from",
           node.type());
  }
}

Declared declared(const proto::Port& port) {
  Declared result{port.name()};
  for (const auto& axis : port.type().array().shape().axes())
    result.shape.push_back(std::max<int64_t>(axis.length(), 0));
  count(result.shape);
  return result;
}

}  // namespace

ReadExternal from_folder_of(const fs::path& model) {
  return [model, loaded = std::map<fs::path, Bytes>()](const std::string& location) mutable {
    const fs::path folder = fs::absolute(model).parent_path(), path = fs::weakly_canonical(folder / location);
    // In the hub's cache both files are links into one folder of blobs.
    const bool inside =
        lies_in(path, fs::canonical(folder)) || path.parent_path() == fs::canonical(model).parent_path();
    if (!inside || fs::path(location).is_absolute())
      fail("its external data '{:.100}' lies outside the model's folder", location);
    if (!fs::exists(path)) fail("its external data '{:.100}' is missing from the model's folder", location);
    if (!loaded.contains(path)) loaded.emplace(path, load_weights(path));
    return loaded.at(path);
  };
}

DType element_type(int64_t code) {
  static const std::map<int64_t, DType> types{{1, DType::f32},  {2, DType::u8},   {3, DType::i8},   {4, DType::u16},
                                              {5, DType::i16},  {6, DType::i32},  {7, DType::i64},  {9, DType::boolean},
                                              {10, DType::f16}, {11, DType::f64}, {12, DType::u32}, {13, DType::u64},
                                              {16, DType::bf16}};
  if (!types.contains(code)) fail("ONNX's element type {} is not supported", code);
  return types.at(code);
}

File::File(const Bytes& bytes, ReadExternal read_external) : read_external_(std::move(read_external)) {
  if (bytes.view.size() > INT_MAX) fail("an ONNX file is at most 2 GB; larger networks keep their weights beside it");
  const auto model = std::make_shared<proto::Model>();
  if (!model->ParseFromArray(bytes.view.data(), static_cast<int>(bytes.view.size())) || !model->has_network() ||
      model->operator_sets().empty()) {
    // An ONNX file begins with its version.
    if (bytes.view.starts_with('\x08')) fail("this ONNX network is truncated or damaged");
    fail_as_foreign(bytes.view, "an ONNX network");
  }

  model_ = model;

  for (const auto& set : model->operator_sets()) {
    if (set.domain().empty() || set.domain() == "ai.onnx") opset = set.version();
  }
  const proto::Network& network = model->network();
  if (network.nodes_size() > limits::onnx_nodes)
    fail("the network has more than the limit of {} nodes", limits::onnx_nodes);
  for (const proto::Node& node : network.nodes()) refuse_quantized(node);
  if (opset < oldest_opset) fail("its opset is {}; export it again with opset {} or later", opset, oldest_opset);

  std::set<std::string_view> constants;  // Older exporters list the constants as inputs too.
  for (const proto::Constant& constant : network.constants()) constants.insert(constant.name());
  for (const proto::Port& port : network.inputs()) {
    if (constants.contains(port.name())) continue;
    if (const DType type = element_type(port.type().array().type()); !is_real(type))
      fail("input '{:.100}' is {}; only networks that take floating-point pictures are supported", port.name(),
           info(type).name);
    inputs.push_back(declared(port));
  }
  for (const proto::Port& port : network.outputs()) outputs.push_back(declared(port));
  if (inputs.size() != 1 || outputs.empty())
    fail("expected one input and some outputs, but the network has {} and {}", inputs.size(), outputs.size());
}

std::string File::metadata(std::string_view key) const { return value_at(model_->metadata(), key); }

std::map<std::string, std::string> File::all_metadata() const {
  std::map<std::string, std::string> all;
  for (const proto::Entry& entry : model_->metadata()) all.emplace(entry.key(), entry.value());
  return all;
}

bool File::has_operator(std::string_view type) const {
  const auto& nodes = model_->network().nodes();
  return std::any_of(nodes.begin(), nodes.end(), [&](const proto::Node& node) { return node.type() == type; });
}

Bytes File::external_bytes(const proto::Constant& constant, int64_t size) const {
  const std::string location = value_at(constant.external(), "location"),
                    start = value_at(constant.external(), "offset");
  const Bytes file = read_external_(location);
  const double offset = start.empty() ? 0 : parse_number(start).value_or(-1);
  if (!(offset >= 0 && offset + static_cast<double>(size) <= static_cast<double>(file.view.size())))
    fail("it lies past the end of '{:.100}', which is truncated or belongs to another network", location);
  return {file.view.substr(static_cast<size_t>(offset), size), file.owner};
}

Tensor File::tensor(const proto::Constant& constant) const {
  const DType type = element_type(constant.type());
  const Shape shape(constant.shape().begin(), constant.shape().end());
  const int64_t size = count(shape), bytes = size * info(type).size;
  if (size == 0) return Tensor::zeros(type, shape);
  if (constant.is_external() == 1) {
    const Bytes stored = external_bytes(constant, bytes);
    return Tensor::view(type, shape, stored.view.data(), stored.owner);
  }
  if (std::ssize(constant.raw()) == bytes) return Tensor::view(type, shape, constant.raw().data(), model_);
  if (type == DType::f32 && constant.floats_size() == size)
    return Tensor::view(type, shape, constant.floats().data(), model_);
  if (type == DType::f64 && constant.doubles_size() == size)
    return Tensor::view(type, shape, constant.doubles().data(), model_);
  if (type == DType::i64 && constant.wide_size() == size)
    return Tensor::view(type, shape, constant.wide().data(), model_);
  if (info(type).size > 4 || type == DType::f32 || constant.narrow_size() != size)
    fail("its data don't fill shape {}", to_string(shape));
  Tensor narrow =
      Tensor::view(DType::i32, shape, constant.narrow().data(), model_).as(is_real(type) ? DType::u16 : type);
  narrow.type = type;
  return narrow;
}

}  // namespace posescope::onnx
