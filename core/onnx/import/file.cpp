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
#include "onnx/import/operators.h"

namespace posescope::onnx {
namespace {

constexpr int64_t oldest_opset = 8;
constexpr int unsigned_nibble = 21, signed_nibble = 22;  // These are element types.

template <class Entries>
std::string value_at(const Entries& entries, std::string_view key) {
  const auto found =
      std::find_if(entries.begin(), entries.end(), [&](const auto& entry) { return entry.key() == key; });
  return found != entries.end() ? found->value() : "";
}

bool lies_in(const fs::path& path, const fs::path& folder) { return *path.lexically_relative(folder).begin() != ".."; }

/// In Hugging Face's cache, each file of HUB/REPOSITORY/snapshots/COMMIT is a link into that repository's blobs. A
/// large one leads on from there into a store that all repositories share.
bool is_blob_of_snapshot(const fs::path& folder, const fs::path& location, const fs::path& target) {
  fs::path snapshot = fs::canonical(folder);
  while (snapshot.has_relative_path() && snapshot.parent_path().filename() != "snapshots")
    snapshot = snapshot.parent_path();
  const fs::path link = fs::canonical(folder) / location;
  if (!snapshot.has_relative_path() || !lies_in(fs::weakly_canonical(link.parent_path()), snapshot)) return false;
  const fs::path repository = snapshot.parent_path().parent_path(), shared = repository.parent_path() / "blobs";
  return lies_in(target, repository / "blobs") ||
         (lies_in(target, shared) && fs::exists(shared / ".huggingface-shared-blobs"));
}

std::optional<DType> known_type(int64_t code) {
  static const std::map<int64_t, DType> types{{1, DType::f32},  {2, DType::u8},   {3, DType::i8},   {4, DType::u16},
                                              {5, DType::i16},  {6, DType::i32},  {7, DType::i64},  {9, DType::boolean},
                                              {10, DType::f16}, {11, DType::f64}, {12, DType::u32}, {13, DType::u64},
                                              {16, DType::bf16}};
  return types.contains(code) ? std::optional(types.at(code)) : std::nullopt;
}

Declared declared(const proto::Port& port) {
  Declared result{port.name(), {}, known_type(port.type().array().type())};
  for (const auto& axis : port.type().array().shape().axes())
    result.shape.push_back(std::max<int64_t>(axis.length(), 0));
  count(result.shape);
  return result;
}

/// ONNX Runtime's Core ML provider keeps a network with a free axis off the Neural Engine. Unlike an override by name,
/// this also reaches an axis that has none.
void fix_shape(proto::Port& port, const Shape& shape) {
  proto::Port::Axes& axes = *port.mutable_type()->mutable_array()->mutable_shape();
  axes.Clear();
  for (const int64_t length : shape) axes.add_axes()->set_length(length);
}

FileNode listed(const proto::Node& node, int index) {
  const bool standard = node.domain().empty() || node.domain() == "ai.onnx";
  return {standard ? node.type() : node.domain() + "." + node.type(),
          node.name().empty() && node.outputs_size() > 0 ? node.outputs(0) : node.name(),
          {node.inputs().begin(), node.inputs().end()},
          {node.outputs().begin(), node.outputs().end()},
          index};
}

const Operators& float_operators() {
  static const Operators all = [] {
    Operators merged = shape_operators();
    merged.merge(arithmetic_operators());
    merged.merge(layer_operators());
    merged.merge(norm_operators());
    return merged;
  }();
  return all;
}

const Operators& integer_operators() {
  static const Operators all = quantized_operators(float_operators());
  return all;
}

}  // namespace

ReadExternal from_folder_of(const fs::path& model) {
  return [model, loaded = std::map<fs::path, Bytes>()](const std::string& location) mutable {
    const fs::path folder = fs::absolute(model).parent_path(), path = fs::weakly_canonical(folder / location);
    // Both files may be links into one other folder.
    const bool inside = lies_in(path, fs::canonical(folder)) ||
                        path.parent_path() == fs::canonical(model).parent_path() ||
                        is_blob_of_snapshot(folder, location, path);
    if (!inside || fs::path(location).is_absolute())
      fail("its external data '{:.100}' lies outside the model's folder", location);
    if (!fs::exists(path)) fail("its external data '{:.100}' is missing from the model's folder", location);
    if (!loaded.contains(path)) loaded.emplace(path, load_weights(path));
    return loaded.at(path);
  };
}

DType element_type(int64_t code) {
  const std::optional<DType> type = known_type(code);
  if (!type) fail("ONNX's element type {} is not supported", code);
  return *type;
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
  if (network.nodes_size() > limits::file_nodes)
    fail("the network has more than the limit of {} nodes", limits::file_nodes);
  format = fmt::format("ONNX, opset {}", opset);
  for (const proto::Entry& entry : model->metadata()) metadata.emplace(entry.key(), entry.value());
  for (const proto::Constant& constant : network.constants()) constants_[constant.name()] = &constant;
  for (int i = 0; i < network.nodes_size(); ++i) nodes.push_back(listed(network.nodes(i), i));
  for (const proto::Port& port : network.inputs()) {
    // Older exporters list the constants as inputs too.
    if (!constants_.contains(port.name())) inputs.push_back(declared(port));
  }
  for (const proto::Port& port : network.outputs()) outputs.push_back(declared(port));
  put_in_order();
  inputs[0].quantization = input_quantization();
}

/// An input of integers is quantized if the network's first act is to give them a scale.
std::optional<Quantization> File::input_quantization() const {
  const Declared& input = inputs[0];
  const auto reader = std::ranges::find_if(
      nodes, [&](const FileNode& node) { return node.inputs.size() > 1 && node.inputs[0] == input.name; });
  if (!input.type || is_real(*input.type) || reader == nodes.end() ||
      !(reader->type.ends_with("DequantizeLinear") || reader->type == "QLinearConv"))
    return std::nullopt;
  Quantization quantization;
  for (size_t i = 1; i < std::min<size_t>(reader->inputs.size(), 3); ++i) {
    if (!constants_.contains(reader->inputs[i])) return std::nullopt;
    const Tensor given = tensor(*constants_.at(reader->inputs[i]));
    if (given.size() != 1) return std::nullopt;
    (i == 1 ? quantization.scales : quantization.zero_points).assign(1, *given.as(DType::f32).floats());
  }
  quantization.set_range(*input.type);
  return quantization;
}

std::optional<std::string> File::lacks(const FileNode& node) const {
  if (opset < oldest_opset) fail("its opset is {}; export it again with opset {} or later", opset, oldest_opset);
  if (float_operators().contains(node.type) || integer_operators().contains(node.type)) return std::nullopt;
  return "";
}

std::optional<Operand> File::constant(const std::string& name, Builder&) const {
  return constants_.contains(name) ? std::optional<Operand>(tensor(*constants_.at(name))) : std::nullopt;
}

std::optional<Original> File::original(const ImportPlan& plan) const {
  Original original{.input = inputs[0].name, .selector = plan.selector};
  std::map<int, Bytes> external;
  const proto::Network& network = model_->network();
  for (int i = 0; i < network.constants_size(); ++i) {
    const proto::Constant& constant = network.constants(i);
    original.has_float16 |= known_type(constant.type()) == DType::f16;
    if (constant.is_external() != 1) continue;
    if (!known_type(constant.type())) return std::nullopt;
    const Tensor stored = tensor(constant);
    external[i] = {stored.bytes(), stored.owner};
  }
  std::vector<std::string> added = plan.outputs;
  std::erase_if(added, [&](const std::string& name) { return std::ranges::count(outputs, name, &Declared::name) > 0; });
  // Protocol Buffers keep the fields that our schema lacks, so the copy is the whole file.
  original.bytes = [model = model_, external, added, input = original.input, shape = plan.input] {
    proto::Model copy = *model;
    for (const auto& [index, bytes] : external) {
      proto::Constant& constant = *copy.mutable_network()->mutable_constants(index);
      constant.clear_external();
      constant.clear_is_external();
      constant.set_raw(std::string(bytes.view));
    }
    for (proto::Port& port : *copy.mutable_network()->mutable_inputs()) {
      if (port.name() == input) fix_shape(port, shape);
    }
    for (const std::string& name : added) copy.mutable_network()->add_outputs()->set_name(name);
    if (copy.ByteSizeLong() > INT_MAX) fail("with its weights inside, the file would be past ONNX's limit of 2 GB");
    return copy.SerializeAsString();
  };
  return original;
}

Operand File::translate(const FileNode& node, size_t output, const Operands& operands, Builder& build) const {
  if (output > 0 && node.type != "Split" && node.type != "DynamicQuantizeLinear")
    fail("only its first output is supported");
  require_understood(model_->network().nodes(node.index));
  Call call(*this, model_->network().nodes(node.index), operands, build);
  call.output = static_cast<int64_t>(output);
  call.outputs = std::ssize(node.outputs);
  if (integer_operators().contains(node.type)) return integer_operators().at(node.type)(call);

  Operands plain = operands;
  for (std::optional<Operand>& operand : plain) {
    if (operand) operand = as_integers(build, *operand);
  }
  return float_operators().at(node.type)(call.with_inputs(std::move(plain)));
}

bool File::has_four_bits(const std::string& constant) const {
  const int type = constants_.contains(constant) ? constants_.at(constant)->type() : 0;
  return type == unsigned_nibble || type == signed_nibble;
}

Tensor File::nibbles(const proto::Constant& constant, const Shape& shape) const {
  const DType type = constant.type() == signed_nibble ? DType::i8 : DType::u8;
  if (constant.is_external() == 1)
    return unpack_nibbles(external_bytes(constant, (count(shape) + 1) / 2).view, type, shape);
  if (constant.has_raw()) return unpack_nibbles(constant.raw(), type, shape);
  return unpack_nibbles(std::string(constant.narrow().begin(), constant.narrow().end()), type, shape);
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
  const Shape shape(constant.shape().begin(), constant.shape().end());
  if (constant.type() == unsigned_nibble || constant.type() == signed_nibble) return nibbles(constant, shape);
  const DType type = element_type(constant.type());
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
