"""Each operator's forms against ONNX Runtime, on a picture whose layout the importer has to keep track of."""

import mil
import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import infer, posescope, run_exported
from onnx import helper, numpy_helper
from test_coreml import checked

random = np.random.default_rng(0)
X = random.normal(size=(1, 4, 6, 10)).astype(np.float32)


def w(*shape):
    return random.normal(size=shape).astype(np.float32)


def i(*values):
    return np.array(values, np.int64)


def f(*values):
    return np.array(values, np.float32)


def op(kind, *inputs, outputs=1, **attributes):
    """An input is "x", a constant, another `op`, or "" to leave it out. The last output is taken."""
    return kind, inputs, outputs, attributes


def resize(scales, **attributes):
    return op("Resize", "x", "", f(1, 1, *scales), **attributes)


TOKENS = op("Transpose", op("Reshape", "x", i(0, 4, -1)), perm=[0, 2, 1])
STEP, STEPS = (np.float32(1 / 256), np.uint8(0)), (f(0.01, 0.3), np.array([3, -5], np.int8))
# A number before a name is the opset.
CASES = {
    "grouped conv": op("Conv", "x", w(6, 2, 3, 1), w(6), group=2, pads=[1, 0, 0, 0]),
    "depthwise with two outputs each": op("Conv", "x", w(8, 1, 3, 3), group=4, strides=[2, 2], auto_pad="SAME_LOWER"),
    "dilated conv": op("Conv", "x", w(3, 4, 2, 3), dilations=[2, 3], pads=[1, 3, 1, 2]),
    "pointwise across rows": op("Conv", op("Transpose", "x", perm=[0, 2, 1, 3]), w(2, 6, 1, 1)),
    "transposed conv": op("ConvTranspose", "x", w(4, 3, 4, 4), w(3), strides=[2, 2], pads=[1] * 4),
    "depthwise transposed conv": op("ConvTranspose", "x", w(4, 1, 4, 4), group=4, strides=[2, 2], pads=[1] * 4),
    "grouped transposed conv": op(
        "ConvTranspose", "x", w(4, 3, 3, 2), w(6), group=2, strides=[3, 3], pads=[1, 0, 2, 3], output_padding=[1, 2]
    ),
    "mean pool within the picture": op("AveragePool", "x", kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4),
    "linear from the corner": resize((2, 1.5), mode="linear", coordinate_transformation_mode="asymmetric"),
    "padded channels": op("Pad", "x", i(0, 1, 0, 2, 0, 3, 0, 0)),
    "8: clip, pad and slice": op(
        "Slice", op("Pad", op("Clip", "x", max=0.5), pads=[0, 0, 1, 2, 0, 0, 0, 1]), starts=[1], ends=[-1], axes=[3]
    ),
    "8: upsample": op("Upsample", "x", scales=[1.0, 1.0, 2.0, 3.0], mode="linear"),
    "9: upsample": op("Upsample", "x", f(1, 1, 2, 2)),
    "10: resize": op("Resize", "x", f(1, 1, 0.5, 2.5)),
    "rounding with a folded ReLU": op("DequantizeLinear", op("QuantizeLinear", "x", *STEP), *STEP),
    "a pool of integers": op(
        "DequantizeLinear", op("MaxPool", op("QuantizeLinear", "x", *STEP), kernel_shape=[2, 2]), *STEP
    ),
    "weights that are quantized on loading": op(
        "Conv", "x", op("DequantizeLinear", op("QuantizeLinear", w(2, 4, 1, 1), *STEPS, axis=0), *STEPS, axis=0)
    ),
    "pool with ceiling": op("MaxPool", "x", kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1),
    "mean pool": op("AveragePool", "x", kernel_shape=[2, 3], strides=[2, 2], pads=[1] * 4, count_include_pad=1),
    "global pools": op("Sub", op("GlobalMaxPool", "x"), op("GlobalAveragePool", "x")),
    "batch norm": op("BatchNormalization", "x", w(4), w(4), w(4), w(4) ** 2 + 0.1),
    "layer norm": op("LayerNormalization", TOKENS, w(4), w(4)),
    "gemm": op("Gemm", op("Flatten", "x", axis=2), w(5, 60) / 8, w(5), transB=1, alpha=0.5, beta=2.0),
    "weights on the left": op("MatMul", w(3, 60) / 8, TOKENS),
    "attention": op("Attention", "x", op("Neg", "x"), op("Relu", "x")),
    "nearest": resize((2, 3)),
    "nearest, not whole": resize((1.5, 0.7), coordinate_transformation_mode="asymmetric", nearest_mode="floor"),
    "linear": resize((2, 1.5), mode="linear"),
    "corners": op("Resize", "x", "", "", i(1, 4, 9, 7), mode="linear", coordinate_transformation_mode="align_corners"),
    "slice backwards": op("Slice", "x", i(-2, 1), i(-99, 99), i(3, 1), i(-3, 2)),
    "uneven split": op("Split", "x", outputs=3, axis=3, num_outputs=3),
    "gather": op("Gather", "x", i([3, 0], [-1, 1]), axis=2),
    "shuffled channels": op("Gather", "x", i(2, 0, 3), axis=1),
    "tile and expand": op("Expand", op("Tile", op("ReduceSum", "x", i(2)), i(1, 2, 1, 1)), i(3, 1)),
    "pad": op("Pad", "x", i(0, 0, 1, 2, 0, 0, 3, 0)),
    "depth to space": op("Add", op("DepthToSpace", "x", blocksize=2), op("DepthToSpace", "x", blocksize=2, mode="CRD")),
    "deeper to space": op("DepthToSpace", op("Concat", "x", op("Exp", "x"), axis=1), blocksize=2, mode="CRD"),
    "reshape across a jump": op("Softmax", op("Reshape", "x", i(8, 3, 10)), axis=1),
    "squeezes": op("Unsqueeze", op("Squeeze", op("ReduceMax", "x", i(-1, 1))), i(-1, 0)),
    "reductions": op("Mul", op("ReduceL2", "x", i(1, 3), keepdims=0), op("ReduceMean", "x", keepdims=0)),
    "broadcast both ways": op("Div", op("ReduceSum", "x", i(1)), w(3, 1, 1) ** 2 + 1),
    "activations": op(
        "Sum", op("Tanh", "x"), op("HardSwish", "x"), op("HardSigmoid", "x"), op("Erf", "x"), op("Gelu", "x")
    ),
    "leaks": op("Max", op("LeakyRelu", "x", alpha=0.2), op("PRelu", "x", w(4, 1, 1))),
    "clips": op("Min", op("Clip", "x", np.float32(0), np.float32(6)), op("Clip", "x", "", np.float32(0.5))),
    "powers": op("Add", op("Pow", "x", f(3)), op("Reciprocal", op("Sqrt", op("Exp", "x")))),
    "shape arithmetic": op(
        "Reshape",
        "x",
        op(
            "Concat",
            op("Div", op("Shape", "x", start=-1), i(3)),
            op("Mod", i(-3), i(5)),
            op("Where", op("Less", i(1), i(2)), i(-1), i(7)),
            axis=0,
        ),
    ),
}


def network(expression, opset=23):
    nodes, constants, made = [], [], {}

    def name_of(part):
        if isinstance(part, str):
            return part
        if not isinstance(part, tuple):
            constants.append(numpy_helper.from_array(np.asarray(part), f"c{len(constants)}"))
            return constants[-1].name
        if id(part) in made:
            return made[id(part)]
        kind, inputs, outputs, attributes = part
        inputs = list(map(name_of, inputs))
        nodes.append(helper.make_node(kind, inputs, [f"t{len(nodes)}_{n}" for n in range(outputs)], **attributes))
        return made.setdefault(id(part), nodes[-1].output[-1])

    output = helper.make_empty_tensor_value_info(name_of(expression))
    graph = helper.make_graph(nodes, "case", [helper.make_tensor_value_info("x", 1, X.shape)], [output], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=11)


@pytest.mark.parametrize("case", CASES)
def test_operator(case, tmp_path):
    path = tmp_path / "case.onnx"
    onnx.save(network(CASES[case], int(case.split(":")[0]) if ":" in case else 23), path)
    expected = onnxruntime.InferenceSession(path).run(None, {"x": X})[0]
    for backend in ("cpu", "reference"):
        (got,) = infer(path, X, backend, tmp_path).values()
        np.testing.assert_allclose(got, expected, atol=1e-5, rtol=1e-5, strict=True)
    (got,) = run_exported(path, X, tmp_path).values()
    np.testing.assert_allclose(got, expected, atol=1e-5, rtol=1e-5, strict=True)
    posescope("export", path, "-o", tmp_path / "m.mlpackage")
    (got,) = mil.evaluate(checked(tmp_path / "m.mlpackage"), X, half=False).values()
    expected = expected.transpose(mil.output_order(tmp_path / "m.mlpackage"))
    np.testing.assert_allclose(got, expected, atol=1e-2, rtol=1e-2, strict=True)
