// Layers are named after their PyTorch modules.
#include "base/error.h"
#include "models/vitpose/vitpose.h"
#include "tensor/tensor_file.h"

namespace posescope {
namespace {

class VitposeBuilder {
 public:
  VitposeBuilder(const VitPoseConfig& config, const std::vector<NamedTensor>& tensors)
      : config_(config), tensors_(tensors) {}

  Graph build() {
    ValueId x = embed(graph_.add_input("pixel_values", {1, 3, config_.height, config_.width}));
    for (int64_t layer = 0; layer < config_.layers; ++layer)
      x = block(fmt::format("backbone.encoder.layer.{}", layer), x);
    x = norm("backbone.layernorm", x);
    x = config_.simple_decoder ? simple_decoder(x) : classic_decoder(x);
    graph_.outputs = {graph_.add("heatmaps", Transpose{{0, 3, 1, 2}}, {x})};
    return std::move(graph_);
  }

 private:
  Tensor stored(const std::string& name, const Shape& shape) const {
    Tensor tensor = pick_tensor(tensors_, name);
    if (tensor.shape != shape)
      fail("tensor '{}' has shape {}, but the config asks for {}", name, to_string(tensor.shape), to_string(shape));
    if (!is_real(tensor.type)) fail("tensor '{}' is {}, not floating point", name, info(tensor.type).name);
    return tensor;
  }

  ValueId parameter(const std::string& name, int64_t size) { return graph_.add_constant(name, stored(name, {size})); }
  int64_t channels(ValueId x) const { return graph_.shape(x)[3]; }
  int64_t joints() const { return std::ssize(config_.skeleton.joints); }

  ValueId linear(const std::string& name, ValueId x, int64_t out, bool has_bias = true) {
    const ValueId weights = graph_.add_constant(
        name + ".weight", stored(name + ".weight", {out, channels(x)}).reshaped({out, 1, 1, channels(x)}));
    return graph_.add(name, Conv{},
                      {x, weights,
                       has_bias ? parameter(name + ".bias", out)
                                : graph_.add_constant(name + ".bias", Tensor::zeros(DType::f32, {out}))});
  }

  ValueId convolution(const std::string& name, ValueId x, int64_t out, int64_t size, int64_t stride, int64_t margin) {
    const ValueId weights = graph_.add_constant(
        name + ".weight", stored(name + ".weight", {out, channels(x), size, size}).permuted({0, 2, 3, 1}));
    return graph_.add(name, Conv{stride, {margin, margin, margin, margin}},
                      {x, weights, parameter(name + ".bias", out)});
  }

  ValueId norm(const std::string& name, ValueId x) {
    return graph_.add(name, LayerNorm{config_.epsilon},
                      {x, parameter(name + ".weight", channels(x)), parameter(name + ".bias", channels(x))});
  }

  ValueId embed(ValueId pixels) {
    const ValueId picture = graph_.add("pixels", Transpose{{0, 2, 3, 1}}, {pixels});
    const ValueId patches = convolution("backbone.embeddings.patch_embeddings.projection", picture, config_.hidden,
                                        config_.patch, config_.patch, 2);
    const int64_t tokens = Dims(graph_.shape(patches)).pixels();
    const std::string name = "backbone.embeddings.position_embeddings";
    // Row 0 was the class token's. There is none now, and the row is added to every token.
    const Tensor table = stored(name, {1, tokens + 1, config_.hidden}).as(DType::f32),
                 positions = table.slice(1, 1, tokens + 1).clone();
    for (int64_t i = positions.size(); i-- > 0;) positions.floats()[i] += table.floats()[i % config_.hidden];
    return graph_.add("backbone.embeddings", Add{},
                      {patches, graph_.add_constant(name, positions.reshaped(graph_.shape(patches)))});
  }

  ValueId block(const std::string& name, ValueId x) {
    const ValueId before = norm(name + ".layernorm_before", x);
    const std::string attention = name + ".attention.attention";
    const auto part = [&](const char* role) {
      return linear(attention + role, before, config_.hidden, config_.qkv_bias);
    };
    const ValueId mixed =
        graph_.add(attention, Attention{config_.heads}, {part(".query"), part(".key"), part(".value")});
    x = graph_.add(name + ".attention.residual", Add{},
                   {linear(name + ".attention.output.dense", mixed, config_.hidden), x});

    ValueId wide = linear(name + ".mlp.fc1", norm(name + ".layernorm_after", x), config_.mlp);
    wide = graph_.add(name + ".mlp.activation", Activate{config_.activation}, {wide});
    ValueId out = linear(name + ".mlp.fc2", wide, config_.hidden - config_.expert_features);
    // Expert 0 was trained on COCO, as the decoder was.
    if (config_.expert_features > 0)
      out = graph_.add(name + ".mlp", Concat{3}, {out, linear(name + ".mlp.experts.0", wide, config_.expert_features)});
    return graph_.add(name, Add{}, {out, x});
  }

  ValueId simple_decoder(ValueId x) {
    const Dims size(graph_.shape(x));
    x = graph_.add("head.activation", Activate{Activation::relu}, {x});
    x = graph_.add("head.upsampling", Resize{size.height * config_.scale, size.width * config_.scale}, {x});
    return convolution("head.conv", x, joints(), 3, 1, 1);
  }

  /// Adds a transposed convolution, with the batch norm after it folded into its weights.
  ValueId upsampling(int stage, ValueId x) {
    constexpr int64_t out = 256;
    const std::string name = fmt::format("head.deconv{}.weight", stage), norm = fmt::format("head.batchnorm{}", stage);
    const auto read = [&](const char* part) { return stored(norm + part, {out}).as(DType::f32).clone(); };
    const Tensor weights = stored(name, {channels(x), out, 4, 4}).permuted({1, 2, 3, 0}).as(DType::f32).clone();
    const Tensor gain = read(".weight"), bias = read(".bias"), mean = read(".running_mean"),
                 variance = read(".running_var");
    for (int64_t c = 0; c < out; ++c) {
      const float factor = gain.floats()[c] / std::sqrt(variance.floats()[c] + 1e-5F);
      for (float& weight : std::span(weights.floats() + c * weights.strides[0], weights.strides[0])) weight *= factor;
      bias.floats()[c] -= mean.floats()[c] * factor;
    }
    x = graph_.add(norm, ConvTranspose{2, 1},
                   {x, graph_.add_constant(name, weights), graph_.add_constant(norm + ".bias", bias)});
    return graph_.add(fmt::format("head.relu{}", stage), Activate{Activation::relu}, {x});
  }

  ValueId classic_decoder(ValueId x) {
    return convolution("head.conv", upsampling(2, upsampling(1, x)), joints(), 1, 1, 0);
  }

  const VitPoseConfig& config_;
  const std::vector<NamedTensor>& tensors_;
  Graph graph_;
};

}  // namespace

Graph build_vitpose(const VitPoseConfig& config, const std::vector<NamedTensor>& tensors) {
  return VitposeBuilder(config, tensors).build();
}

}  // namespace posescope
