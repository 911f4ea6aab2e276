// This file lists what each operator's translation understands, so that whatever a later opset adds is refused.
#include "base/error.h"
#include "base/text.h"
#include "onnx.pb.h"
#include "onnx/import/operators.h"

namespace posescope::onnx {
namespace {

struct Signature {
  int inputs = 1;
  std::string attributes{};  // Each is either read, or changes no result of a network that infers in float32.
};

const std::map<std::string, Signature>& signatures() {
  constexpr int any = INT_MAX;
  static const std::string window = "auto_pad dilations kernel_shape pads strides ", conv = window + "group ",
                           average = window + "ceil_mode count_include_pad ", cast = "round_mode saturate ",
                           reduce = "axes keepdims noop_with_empty_axes", scales = "axis block_size output_dtype ";
  static const std::map<std::string, Signature> all{
      {"Add", {2}},
      {"Attention",
       {7,
        "is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode right_window_size scale softcap "
        "softmax_precision"}},
      {"AveragePool", {1, average}},
      {"BatchNormalization", {5, "epsilon momentum spatial training_mode"}},
      {"Cast", {1, cast + "to"}},
      {"CastLike", {2, cast}},
      {"Clip", {3, "max min"}},
      {"Concat", {any, "axis"}},
      {"Constant", {0, "value value_float value_floats value_int value_ints"}},
      {"ConstantOfShape", {1, "value"}},
      {"Conv", {3, conv}},
      {"ConvInteger", {4, conv}},
      {"ConvTranspose", {3, conv + "output_padding output_shape"}},
      {"DepthToSpace", {1, "blocksize mode"}},
      {"DequantizeLinear", {3, scales}},
      {"Div", {2}},
      {"Dropout", {3, "ratio seed"}},
      {"Einsum", {any, "equation"}},
      {"Elu", {1, "alpha"}},
      {"Equal", {2}},
      {"Expand", {2}},
      {"Flatten", {1, "axis"}},
      {"Gather", {2, "axis"}},
      {"Gelu", {1, "approximate"}},
      {"Gemm", {3, "alpha beta transA transB"}},
      {"Greater", {2}},
      {"GroupNormalization", {3, "epsilon num_groups stash_type"}},
      {"HardSigmoid", {1, "alpha beta"}},
      {"InstanceNormalization", {3, "epsilon"}},
      {"LayerNormalization", {3, "axis epsilon stash_type"}},
      {"LeakyRelu", {1, "alpha"}},
      {"Less", {2}},
      {"MatMul", {2}},
      {"MatMulInteger", {4}},
      {"Max", {any}},
      {"MaxPool", {1, window + "ceil_mode storage_order"}},
      {"Min", {any}},
      {"Mod", {2, "fmod"}},
      {"Mul", {2}},
      {"PRelu", {2}},
      {"Pad", {4, "mode pads value"}},
      {"Pow", {2}},
      {"QGemm", {9, "alpha transA transB"}},
      {"QLinearAdd", {8}},
      {"QLinearAveragePool", {5, average + "channels_last"}},
      {"QLinearConcat", {any, "axis"}},
      {"QLinearConv", {9, conv}},
      {"QLinearGlobalAveragePool", {5, "channels_last"}},
      {"QLinearLeakyRelu", {5, "alpha"}},
      {"QLinearMatMul", {8}},
      {"QLinearMul", {8}},
      {"QLinearSigmoid", {5}},
      {"QLinearSoftmax", {5, "axis opset"}},
      {"QuantizeLinear", {3, scales + "precision saturate"}},
      {"RMSNormalization", {2, "axis epsilon stash_type"}},
      {"Range", {3, "stash_type"}},
      {"ReduceL2", {2, reduce}},
      {"ReduceMax", {2, reduce}},
      {"ReduceMean", {2, reduce}},
      {"ReduceSum", {2, reduce}},
      {"ReduceSumSquare", {2, reduce}},
      {"Reshape", {2, "allowzero"}},
      {"Resize",
       {4,
        "antialias axes coordinate_transformation_mode cubic_coeff_a exclude_outside extrapolation_value "
        "keep_aspect_ratio_policy mode nearest_mode"}},
      {"Shape", {1, "end start"}},
      {"Slice", {5, "axes ends starts"}},
      {"Softmax", {1, "axis"}},
      {"Split", {2, "axis num_outputs split"}},
      {"Squeeze", {2, "axes"}},
      {"Sub", {2}},
      {"Sum", {any}},
      {"Swish", {1, "alpha"}},
      {"Tile", {2}},
      {"Transpose", {1, "perm"}},
      {"Unsqueeze", {2, "axes"}},
      {"Upsample", {2, "mode scales"}},
      {"Where", {3}}};
  return all;
}

}  // namespace

/// An operator that is not listed takes one input and no attribute.
void require_understood(const proto::Node& node) {
  const auto listed = signatures().find(node.type());
  const Signature known = listed != signatures().end() ? listed->second : Signature();
  for (int input = known.inputs; input < node.inputs_size(); ++input) {
    if (!node.inputs(input).empty()) fail("input {} is not supported", input);
  }
  const std::vector<std::string> names = posescope::split(known.attributes, ' ');
  for (const proto::Node::Attribute& attribute : node.attributes()) {
    if (std::ranges::count(names, attribute.name()) == 0)
      fail("its attribute '{:.40}' is not supported", attribute.name());
  }
}

}  // namespace posescope::onnx
