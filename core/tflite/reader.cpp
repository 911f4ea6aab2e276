#include "tflite/reader.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <set>

#include "base/error.h"
#include "base/input_file.h"
#include "base/limits.h"
#include "tflite_generated.h"

namespace posescope {
namespace {

enum Code {
  add = 0,
  concatenation = 2,
  conv_2d = 3,
  depthwise_conv_2d = 4,
  depth_to_space = 5,
  dequantize = 6,
  fully_connected = 9,
  logistic = 14,
  max_pool_2d = 17,
  relu = 19,
  relu6 = 21,
  reshape = 22,
  resize_bilinear = 23,
  pad = 34,
  mean = 40,
  strided_slice = 45,
  prelu = 54,
  densify = 124
};

template <class Table>
const Table& required(const Table* table) {
  if (table == nullptr) fail("a part of the network is missing");
  return *table;
}

template <class Item>
auto item(const flatbuffers::Vector<Item>* list, int64_t index) {
  if (index < 0 || index >= required(list).size()) fail("index {} lies outside its list", index);
  return list->Get(static_cast<uint32_t>(index));
}

template <class Item>
Shape numbers(const flatbuffers::Vector<Item>* list) {
  return list == nullptr ? Shape() : Shape(list->begin(), list->end());
}

Shape numbers(tflite::Indices type, const void* table) {
  if (type == tflite::Indices_Indices32)
    return numbers(required(static_cast<const tflite::Indices32*>(table)).values());
  if (type == tflite::Indices_Indices16)
    return numbers(required(static_cast<const tflite::Indices16*>(table)).values());
  if (type == tflite::Indices_Indices8) return numbers(required(static_cast<const tflite::Indices8*>(table)).values());
  fail("a sparse tensor has no indices");
}

Activation activation_of(int code) {
  switch (code) {
    case 0: return Activation::none;
    case 1: return Activation::relu;
    case 3: return Activation::relu6;
    default: fail("fused activation {} is not supported", code);
  }
}

/// Expands a tensor whose last axis is compressed, row by row.
Tensor densified(const tflite::Sparsity& sparsity, DType type, const Shape& shape, std::string_view stored) {
  const auto& axes = required(sparsity.axes());
  const bool plain = !shape.empty() && axes.size() == shape.size() && numbers(sparsity.block_map()).empty() &&
                     std::ranges::is_sorted(numbers(sparsity.order()));
  const auto compressed = [](const tflite::SparseAxis* axis) { return axis->compressed() != 0; };
  if (!plain || std::count_if(axes.begin(), axes.end(), compressed) != 1 || !compressed(axes[axes.size() - 1]))
    fail("only sparsity along the last axis is supported");
  const tflite::SparseAxis& last = *axes[axes.size() - 1];
  const Shape segments = numbers(last.segments_type(), last.segments()),
              indices = numbers(last.indices_type(), last.indices());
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

class NetworkReader {
 public:
  NetworkReader(const tflite::Model& model, std::shared_ptr<const void> owner)
      : model_(model),
        source_(*item(model.subgraphs(), 0)),
        owner_(std::move(owner)),
        ids_(required(source_.tensors()).size()) {}

  Graph read() {
    for (const int index : required(source_.inputs())) {
      if (tensor(index).type() != 0) fail("the input is not float32; quantized networks are not supported");
      ids_[index] = graph_.add_input(name(index), numbers(tensor(index).shape()));
    }
    for (const tflite::Operator* op : required(source_.operators())) {
      op_ = op;
      const int index = item(op->outputs(), 0);
      const Shape stated = numbers(tensor(index).shape());
      const ValueId id = translate(index, stated);
      if (graph_.shape(id) != stated)
        fail("'{}' is said to have shape {}, but has {}", graph_.values[id].name, to_string(stated),
             to_string(graph_.shape(id)));
      ids_[index] = id;
    }
    for (const int index : required(source_.outputs())) graph_.outputs.push_back(value(index));
    return std::move(graph_);
  }

 private:
  const tflite::Tensor& tensor(int index) const { return *item(source_.tensors(), index); }

  /// The converter joins the names of all that it fused with semicolons. The first is enough where it is unique.
  std::string name(int index) {
    const std::string full(flatbuffers::GetStringView(tensor(index).name()).substr(0, 256)),
        first = full.substr(0, full.find(';'));
    return !first.empty() && names_.insert(first).second ? first : fmt::format("{}#{}", first, index);
  }

  ValueId value(int index) {
    const tflite::Tensor& source = tensor(index);
    if (const auto& known = ids_[index]) return *known;
    const std::string label = name(index);
    const ValueId id =
        graph_.add_constant(label, with_context(fmt::format("tensor '{}'", label), [&] {
                              if (source.type() < 0 || source.type() > 2)
                                fail("its type {} is not supported; only float networks are", source.type());
                              const DType type = std::array{DType::f32, DType::f16, DType::i32}.at(source.type());
                              const auto& data = required(item(model_.buffers(), source.buffer())->data());
                              const std::string_view stored(reinterpret_cast<const char*>(data.data()), data.size());
                              const Shape shape = numbers(source.shape());
                              if (source.sparsity() != nullptr) {
                                if ((sparse_elements_ += count(shape)) > limits::sparse_elements)
                                  fail("sparse weights are past the limit of {} elements", limits::sparse_elements);
                                return densified(*source.sparsity(), type, shape, stored);
                              }
                              if (count(shape) * info(type).size != std::ssize(stored))
                                fail("its data don't fill shape {}", to_string(shape));
                              return Tensor::view(type, shape, stored.data(), owner_);
                            }));
    ids_[index] = id;
    return id;
  }

  ValueId input(int position) { return value(item(op_->inputs(), position)); }

  template <class Options>
  Conv window(const Options& options, int64_t height, int64_t width) {
    const int64_t stride = options.stride_x();
    if (stride < 1 || stride != options.stride_y())
      fail("strides {} and {} are not supported", stride, options.stride_y());
    const Dims x(graph_.shape(input(0)));
    const auto total = [&](int64_t size, int64_t extent) {
      return options.valid() != 0 ? 0 : std::max<int64_t>(0, (size - 1) / stride * stride + extent - size);
    };
    const int64_t rows = total(x.height, height), columns = total(x.width, width);
    return {stride,
            {rows / 2, columns / 2, rows - rows / 2, columns - columns / 2},
            false,
            activation_of(options.activation())};
  }

  template <class Options>
  ValueId convolution(int index, const Options& options, bool depthwise) {
    if (options.dilation_x() != 1 || options.dilation_y() != 1) fail("dilated convolutions are not supported");
    const Shape w = graph_.shape(input(1));
    if (w.size() != 4) fail("a convolution's weights must have four axes");
    Conv conv = window(options, w[1], w[2]);
    conv.depthwise = depthwise;
    return graph_.add(name(index), conv, {input(0), input(1), bias(w[depthwise ? 3 : 0])});
  }

  ValueId bias(int64_t outputs) {
    const bool given = op_->inputs()->size() > 2 && item(op_->inputs(), 2) >= 0;
    return given ? input(2) : graph_.add_constant("zeros", Tensor::zeros(DType::f32, {outputs}));
  }

  Tensor constant(int position) {
    const Value& given = graph_.values[input(position)];
    if (!given.constant) fail("'{}' must be a constant", given.name);
    return given.constant;
  }

  ValueId reshaped_constant(int position, const Shape& shape) {
    const Tensor stored = constant(position);
    const std::string label = graph_.values[input(position)].name;
    if (stored.size() != count(shape)) fail("'{}' does not fit shape {}", label, to_string(shape));
    return graph_.add_constant(label + ".reshaped", stored.reshaped(shape));
  }

  Shape integers(int position) {
    const Tensor stored = constant(position);
    if (stored.size() > 8) fail("'{}' has too many elements", graph_.values[input(position)].name);
    Shape values(stored.size());
    copy(stored, Tensor::view(DType::i64, stored.shape, values.data()));
    return values;
  }

  /// Padding on any other axis shows as a wrong shape.
  ValueId padded(int index) {
    const Shape sides = integers(1);
    if (sides.size() != 8) fail("padding must be for four axes");
    if (sides[7] == 0) return graph_.add(name(index), Pad{{sides[2], sides[4], sides[3], sides[5]}}, {input(0)});
    const Dims x(graph_.shape(input(0)));
    const Tensor zeros = Tensor::zeros(DType::f32, {1, 1, 1, 1}).repeated({1, x.height, x.width, sides[7]});
    return graph_.add(name(index), Concat{3}, {input(0), graph_.add_constant("zeros", zeros)});
  }

  /// Slices the channels. A slice of any other axis shows as a wrong shape.
  ValueId sliced(int index, const tflite::SliceOptions& options) {
    const Shape begin = integers(1), end = integers(2);
    const int masks = options.begin_mask() | options.end_mask() | options.ellipsis_mask() | options.new_axis_mask() |
                      options.shrink_mask();
    if (masks != 0 || options.offset() || begin.size() != 4 || end.size() != 4 || integers(3) != Shape(4, 1) ||
        begin[3] < 0 || end[3] > Dims(graph_.shape(input(0))).channels)
      fail("only a plain slice of channels is supported");
    Gather slice{3};
    for (int64_t channel = begin[3]; channel < end[3]; ++channel) slice.places.push_back(channel);
    return graph_.add(name(index), slice, {input(0)});
  }

  ValueId averaged(int index, const Shape& shape) {
    const std::string label = name(index);
    ValueId x = input(0);
    for (const int64_t axis : integers(1)) {
      const Reduce reduce{Reduce::Kind::mean, axis + (axis < 0 ? std::ssize(graph_.shape(x)) : 0)};
      x = graph_.add(fmt::format("{}.axis{}", label, axis), reduce, {x});
    }
    return graph_.add(label, Reshape{shape}, {x});
  }

  ValueId dense(int index, const tflite::DenseOptions& options, const Shape& shape) {
    const Shape w = constant(1).shape;
    if (w.size() != 2 || options.shuffled() != 0) fail("a fully connected layer's weights must be a plain matrix");
    const std::string label = name(index);
    const ValueId pixel = graph_.add(label + ".input", Reshape{{1, 1, 1, w[1]}}, {input(0)});
    const ValueId sums = graph_.add(label + ".sums", Conv{.activation = activation_of(options.activation())},
                                    {pixel, reshaped_constant(1, {w[0], 1, 1, w[1]}), bias(w[0])});
    return graph_.add(label, Reshape{shape}, {sums});
  }

  ValueId translate(int index, const Shape& shape) {
    const auto unary = [&](const Op& op) { return graph_.add(name(index), op, {input(0)}); };
    const tflite::OperatorCode& entry = *item(model_.codes(), op_->code_index());
    switch (const int code = std::max<int>(entry.old_code(), entry.code()); code) {
      case dequantize:
      case densify: return input(0);
      case conv_2d: return convolution(index, required(op_->options_as_ConvOptions()), false);
      case depthwise_conv_2d: return convolution(index, required(op_->options_as_DepthwiseOptions()), true);
      case add: {
        const auto* options = op_->options_as_AddOptions();
        return graph_.add(name(index), Add{activation_of(options != nullptr ? options->activation() : 0)},
                          {input(0), input(1)});
      }
      case logistic: return unary(Activate{Activation::sigmoid});
      case relu: return unary(Activate{Activation::relu});
      case relu6: return unary(Activate{Activation::relu6});
      case reshape: return unary(Reshape{shape});
      case pad: return padded(index);
      case strided_slice: return sliced(index, required(op_->options_as_SliceOptions()));
      case mean: return averaged(index, shape);
      case fully_connected: return dense(index, required(op_->options_as_DenseOptions()), shape);
      case prelu: {
        const int64_t channels = Dims(shape).channels;
        if (constant(1).shape.empty() || constant(1).shape.back() != channels) fail("PRELU needs a slope per channel");
        return graph_.add(name(index), Prelu{}, {input(0), reshaped_constant(1, {channels})});
      }
      case depth_to_space: return unary(DepthToSpace{required(op_->options_as_DepthToSpaceOptions()).block()});
      case max_pool_2d: {
        const auto& options = required(op_->options_as_PoolOptions());
        if (options.width() != options.height() || options.activation() != 0)
          fail("only square pooling with no activation is supported");
        const Conv slide = window(options, options.height(), options.width());
        return unary(MaxPool{options.width(), slide.stride, slide.padding});
      }
      case resize_bilinear: {
        const auto& options = required(op_->options_as_ResizeOptions());
        if (options.align_corners() || !options.half_pixel_centers())
          fail("only resizing with half-pixel centres is supported");
        return unary(Resize{Dims(shape).height, Dims(shape).width});
      }
      case concatenation: {
        const auto& options = required(op_->options_as_ConcatOptions());
        if (options.activation() != 0) fail("concatenation with an activation is not supported");
        std::vector<ValueId> parts;
        for (const int part : required(op_->inputs())) parts.push_back(value(part));
        return graph_.add(name(index), Concat{options.axis() + (options.axis() < 0 ? std::ssize(shape) : 0)}, parts);
      }
      default:
        fail("TFLite operator {} is not supported; expected those of MediaPipe's pose, hand and face networks", code);
    }
  }

  const tflite::Model& model_;
  const tflite::Subgraph& source_;
  std::shared_ptr<const void> owner_;
  std::vector<std::optional<ValueId>> ids_;
  std::set<std::string> names_;
  const tflite::Operator* op_ = nullptr;
  int64_t sparse_elements_ = 0;
  Graph graph_;
};

}  // namespace

Graph parse_tflite(const Bytes& file) {
  const auto* data = reinterpret_cast<const uint8_t*>(file.view.data());
  if (file.view.size() < 8 || !tflite::ModelBufferHasIdentifier(data)) fail_as_foreign(file.view, "a TFLite network");
  if (file.view.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) fail("a TFLite network is at most 2 GB");
  flatbuffers::Verifier verifier(data, file.view.size());
  if (!tflite::VerifyModelBuffer(verifier)) fail("this TFLite network is truncated or damaged");
  return NetworkReader(*tflite::GetModel(data), file.owner).read();
}

Graph read_tflite(const fs::path& path) {
  const Bytes file = read_file(path, limits::file_bytes);
  return with_context(path.string(), [&] { return parse_tflite(file); });
}

}  // namespace posescope
