#include "tflite/reader.h"

#include <algorithm>
#include <cstring>

#include "base/input_file.h"
#include "base/limits.h"
#include "tflite/operators.h"

namespace posescope {
namespace tflite {
namespace {

constexpr int signed_nibble = 17;  // This is an element type.

std::optional<DType> type_of(const TensorEntry& tensor) {
  static const std::map<int, DType> types{{0, DType::f32},
                                          {1, DType::f16},
                                          {2, DType::i32},
                                          {3, DType::u8},
                                          {4, DType::i64},
                                          {6, DType::boolean},
                                          {7, DType::i16},
                                          {9, DType::i8},
                                          {10, DType::f64},
                                          {16, DType::u16},
                                          {signed_nibble, DType::i8},
                                          {18, DType::bf16}};
  return types.contains(tensor.type()) ? std::optional(types.at(tensor.type())) : std::nullopt;
}

/// Old converters left a scale on some float tensors, where it means nothing.
std::optional<Quantization> quantization_of(const TensorEntry& tensor) {
  const Scales* stated = tensor.quantization();
  const std::optional<DType> type = type_of(tensor);
  if (!type || is_real(*type) || stated == nullptr || stated->scales() == nullptr || stated->scales()->size() == 0)
    return std::nullopt;
  Quantization quantization{{stated->scales()->begin(), stated->scales()->end()}, {0}, stated->axis()};
  if (const auto* zeros = stated->zero_points(); zeros != nullptr && zeros->size() > 0) {
    // The verifier does not ensure that a list of 64-bit numbers is aligned.
    const Tensor real = Tensor::view(DType::i64, {zeros->size()}, zeros->Data()).as(DType::f32);
    quantization.zero_points.assign(real.floats(), real.floats() + real.size());
  }
  quantization.ties_away = true;
  quantization.set_range(*type, tensor.type() == signed_nibble ? 4 : 0);
  return quantization;
}

Shape sparse_indices(Indices type, const void* table) {
  if (type == Indices_Indices32) return numbers(required(static_cast<const Indices32*>(table)).values());
  if (type == Indices_Indices16) return numbers(required(static_cast<const Indices16*>(table)).values());
  if (type == Indices_Indices8) return numbers(required(static_cast<const Indices8*>(table)).values());
  fail("a sparse tensor has no indices");
}

/// Expands a tensor whose last axis is compressed, row by row.
Tensor densified(const Sparsity& sparsity, DType type, const Shape& shape, std::string_view stored) {
  const auto& axes = required(sparsity.axes());
  const bool plain = !shape.empty() && axes.size() == shape.size() && numbers(sparsity.block_map()).empty() &&
                     std::ranges::is_sorted(numbers(sparsity.order()));
  const auto compressed = [](const SparseAxis* axis) { return axis->compressed() != 0; };
  if (!plain || std::count_if(axes.begin(), axes.end(), compressed) != 1 || !compressed(axes[axes.size() - 1]))
    fail("only sparsity along the last axis is supported");
  const SparseAxis& last = *axes[axes.size() - 1];
  const Shape segments = sparse_indices(last.segments_type(), last.segments()),
              indices = sparse_indices(last.indices_type(), last.indices());
  const int64_t size = info(type).size, rows = std::ssize(segments) - 1;
  if (rows < 1 || rows * shape.back() != count(shape) || !std::ranges::is_sorted(segments) || segments[0] != 0 ||
      segments.back() != std::ssize(indices) || std::ssize(indices) * size != std::ssize(stored)) {
    fail("its sparse indices don't match its data");
  }
  Tensor dense = Tensor::zeros(type, shape);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = segments[row]; i < segments[row + 1]; ++i) {
      if (indices[i] < 0 || indices[i] >= shape.back()) fail("a sparse index lies outside its row");
      std::memcpy(dense.data + (row * shape.back() + indices[i]) * size, stored.data() + i * size, size);
    }
  }
  return dense;
}

const Operators& all_operators() {
  static const Operators all = [] {
    Operators merged = shape_operators();
    merged.merge(arithmetic_operators());
    return merged;
  }();
  return all;
}

std::string name_of(const OperatorCode& entry) {
  const int code = std::max<int>(entry.old_code(), entry.code());
  if (code == Builtin_CUSTOM) return "custom " + printable(flatbuffers::GetStringView(entry.custom()));
  const std::string name = code >= 0 && code <= Builtin_MAX ? EnumNameBuiltin(static_cast<Builtin>(code)) : "";
  return name.empty() ? fmt::format("an operator newer than posescope, number {}", code) : name;
}

class File final : public NetworkFile {
 public:
  explicit File(const Bytes& bytes)
      : bytes_(bytes), model_(*GetModel(bytes.view.data())), source_(*item(model_.subgraphs(), 0)) {
    format = "TFLite";
    if (required(source_.operators()).size() > limits::file_nodes)
      fail("the network has more than the limit of {} nodes", limits::file_nodes);
    for (const int index : required(source_.inputs())) inputs.push_back(declared(index));
    for (const int index : required(source_.outputs())) outputs.push_back(declared(index));
    int64_t tensors = 0;  // Operators may share their lists, so the file's size does not bound this.
    for (const Operator* op : *source_.operators()) {
      if ((tensors += required(op->inputs()).size() + required(op->outputs()).size()) > 8 * limits::file_nodes)
        fail("the network's nodes name more than the limit of {} tensors", 8 * limits::file_nodes);
      FileNode node{.type = name_of(*item(model_.codes(), op->code_index())), .index = static_cast<int>(nodes.size())};
      for (const int index : *op->inputs()) node.inputs.push_back(index < 0 ? "" : name(index));
      for (const int index : *op->outputs()) node.outputs.push_back(name(index));
      node.name = name(item(op->outputs(), 0));
      nodes.push_back(std::move(node));
    }
    put_in_order();
  }

 private:
  const TensorEntry& tensor(int index) const { return *item(source_.tensors(), index); }

  /// The converter joins the names of all that it fused with semicolons. The first is enough where it is unique.
  const std::string& name(int index) {
    if (names_.contains(index)) return names_.at(index);
    const std::string_view full = flatbuffers::GetStringView(tensor(index).name()).substr(0, 256);
    std::string name(full.substr(0, full.find(';')));
    while (name.empty() || !indices_.emplace(name, index).second) name += fmt::format("#{}", index);
    return names_[index] = name;
  }

  /// A free axis is -1 in the signature, and 1 in the shape unless the converter was given an example.
  Declared declared(int index) {
    const TensorEntry& entry = tensor(index);
    Shape shape = numbers(entry.shape());
    count(shape);
    const Shape signature = numbers(entry.shape_signature());
    for (size_t axis = 0; axis < std::min(shape.size(), signature.size()); ++axis) {
      if (signature[axis] < 0 && shape[axis] == 1) shape[axis] = 0;
    }
    return {name(index), shape, type_of(entry), quantization_of(entry)};
  }

  std::string_view data_of(const TensorEntry& entry) const {
    const Buffer& buffer = *item(model_.buffers(), entry.buffer());
    if (buffer.data() != nullptr) return {reinterpret_cast<const char*>(buffer.data()->data()), buffer.data()->size()};
    if (buffer.offset() > bytes_.view.size()) fail("its data lie past the end of the file");
    return bytes_.view.substr(buffer.offset(), buffer.size());
  }

  Tensor elements_of(const TensorEntry& entry, std::string_view stored, Builder& build) const {
    const std::optional<DType> type = type_of(entry);
    if (!type) fail("its element type {} is not supported", entry.type());
    const Shape shape = numbers(entry.shape());
    if (entry.type() == signed_nibble) return unpack_nibbles(stored, *type, shape);
    if (entry.sparsity() != nullptr) {
      build.spend(count(shape));
      return densified(*entry.sparsity(), *type, shape, stored);
    }
    if (count(shape) * info(*type).size != std::ssize(stored)) fail("its data don't fill shape {}", to_string(shape));
    return Tensor::view(*type, shape, stored.data(), bytes_.owner);
  }

  std::optional<Operand> constant(const std::string& name, Builder& build) const override {
    const TensorEntry& entry = tensor(indices_.at(name));
    const std::string_view stored = data_of(entry);
    if (stored.empty()) return std::nullopt;
    if (entry.quantization() != nullptr && entry.quantization()->details_type() != 0)
      fail("scales for blocks are not supported");
    Tensor elements = elements_of(entry, stored, build);
    if (const auto quantization = quantization_of(entry)) elements = build.dequantized(elements, *quantization);
    build.name_constant(elements, printable(name));
    return elements;
  }

  std::optional<std::string> lacks(const FileNode& node) const override {
    if (all_operators().contains(node.type)) return std::nullopt;
    return node.type.ends_with("edgetpu-custom-op") ? "only an Edge TPU runs it; use the file that it was compiled from"
                                                    : "";
  }

  Operand translate(const FileNode& node, size_t output, const Operands& operands, Builder& build) const override {
    const Operator& op = *item(source_.operators(), node.index);
    require_understood(op);
    const TensorEntry& entry = tensor(item(op.outputs(), static_cast<int64_t>(output)));
    const Call call{op, operands, build, static_cast<int64_t>(output), numbers(entry.shape())};
    Operand result = all_operators().at(node.type)(call);

    const Shape signature = numbers(entry.shape_signature());
    if (build.batch == 1 && !call.shape.empty() && std::ranges::count(signature, -1) == 0 && result.shape != call.shape)
      fail("its result is said to have shape {}, but has {}", to_string(call.shape), to_string(result.shape));
    const std::optional<Quantization> quantization = quantization_of(entry);
    const std::optional<DType> type = type_of(entry);
    if (!quantization && !result.constant && !(type && is_real(*type))) {
      // A cast that only widens the input's pixels changes none.
      if (node.type != "CAST" || node.inputs[0] != inputs[0].name || !inputs[0].holds_integers())
        fail("arithmetic on computed integers is not supported");
    }
    // A view of a tensor that has this rounding already needs none.
    const bool only_a_view = call.has(0) && !call[0].constant && result.id == call[0].id;
    if (quantization && !(only_a_view && call[0].quantization == quantization))
      result = build.rounded(quantization->rounding(), result);
    result.quantization = quantization;
    return result;
  }

  Bytes bytes_;
  const Model& model_;
  const Subgraph& source_;
  std::map<int, std::string> names_;
  std::map<std::string, int> indices_;
};

}  // namespace
}  // namespace tflite

std::unique_ptr<NetworkFile> open_tflite(const Bytes& file) {
  const auto* data = reinterpret_cast<const uint8_t*>(file.view.data());
  if (file.view.size() < 8 || !tflite::ModelBufferHasIdentifier(data)) fail_as_foreign(file.view, "a TFLite network");
  if (file.view.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) fail("a TFLite network is at most 2 GB");
  flatbuffers::Verifier verifier(data, file.view.size());
  if (!tflite::VerifyModelBuffer(verifier)) fail("this TFLite network is truncated or damaged");
  return std::make_unique<tflite::File>(file);
}

Graph parse_tflite(const Bytes& file) {
  const std::unique_ptr<NetworkFile> network = open_tflite(file);
  ImportPlan plan{network->inputs[0].shape};
  std::ranges::replace(plan.input, 0, 1);
  for (const Declared& output : network->outputs) plan.outputs.push_back(output.name);
  return network->import_graph(plan);
}

Graph read_tflite(const fs::path& path) {
  const Bytes file = read_file(path, limits::file_bytes);
  return with_context(path.string(), [&] { return parse_tflite(file); });
}

}  // namespace posescope
