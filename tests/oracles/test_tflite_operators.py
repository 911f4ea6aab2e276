"""Each TFLite operator's forms against LiteRT."""

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from conftest import infer, run_exported
from tflite_writer import Writer, ints

random = np.random.default_rng(0)
SHAPE = [1, 6, 10, 4]
SAME, VALID = 0, 1
MARGINS, PADDED = ints([0, 0], [2, 2], [2, 2], [0, 0]), [1, 10, 14, 4]


def w(*shape):
    return random.normal(size=shape).astype(np.float32)


def window(stride=1, padding=SAME, **more):
    return {"strideW": stride, "strideH": stride, "padding": padding, **more}


def subscript(net, x, shape, starts, ends, strides, **masks):
    return net.op("STRIDED_SLICE", [x, ints(*starts), ints(*ends), ints(*strides)], shape, "StridedSlice", **masks)


def resize(kind, size, **flags):
    options = "ResizeBilinear" if kind == "BILINEAR" else "ResizeNearestNeighbor"
    return lambda net, x: net.op(f"RESIZE_{kind}", [x, ints(*size)], [1, *size, 4], options, **flags)


def transposed_conv(size, out, **settings):
    inputs = [ints(1, *out, 3), w(3, size, size, 4)]
    return lambda net, x: net.op("TRANSPOSE_CONV", [*inputs, x, w(3)], [1, *out, 3], "TransposeConv", **settings)


def chain(*kinds):
    def build(net, x):
        for kind in kinds:
            x = net.op(kind, [x], SHAPE)
        return x

    return build


def stacked_product(net, x, flipped):
    stack = net.op("RESHAPE", [x, ints(10, 6, 4, 1)], [10, 6, 4, 1])
    if flipped:
        return net.op("BATCH_MATMUL", [stack, x], [10, 6, 1, 10], "BatchMatMul", adjX=True, adjY=True)
    return net.op("BATCH_MATMUL", [x, stack], [10, 6, 10, 1], "BatchMatMul")


CASES = {
    "grouped conv": lambda net, x: net.op(
        "CONV_2D", [x, w(6, 3, 2, 2), w(6)], [1, 3, 5, 6], "Conv2D", **window(2, fusedActivationFunction=2)
    ),
    "dilated depthwise with two outputs each": lambda net, x: net.op(
        "DEPTHWISE_CONV_2D",
        [x, w(1, 3, 3, 8), w(8)],
        [1, 6, 10, 8],
        "DepthwiseConv2D",
        **window(depthMultiplier=2, dilationWFactor=3, dilationHFactor=2, fusedActivationFunction=3),
    ),
    "transposed conv": transposed_conv(4, [12, 20], **window(2)),
    "uneven transposed conv": transposed_conv(3, [12, 20], **window(2, fusedActivationFunction=1)),
    "valid transposed conv": transposed_conv(3, [13, 21], **window(2, VALID)),
    "mean pool": lambda net, x: net.op(
        "AVERAGE_POOL_2D", [x], [1, 3, 5, 4], "Pool2D", **window(2, filterWidth=3, filterHeight=5)
    ),
    "old bilinear": resize("BILINEAR", [12, 25]),
    "bilinear corners": resize("BILINEAR", [9, 7], alignCorners=True),
    "nearest": resize("NEAREST_NEIGHBOR", [12, 20]),
    "nearest centres": resize("NEAREST_NEIGHBOR", [8, 7], halfPixelCenters=True),
    "nearest corners": resize("NEAREST_NEIGHBOR", [8, 14], alignCorners=True),
    "computed weights": lambda net, x: net.op(
        "FULLY_CONNECTED",
        [x, net.op("RESHAPE", [x, ints(-1, 4)], [60, 4]), -1],
        [1, 6, 10, 60],
        "FullyConnected",
        keepNumDims=True,
    ),
    "one matrix by a stack": lambda net, x: stacked_product(net, x, False),
    "a stack by one matrix": lambda net, x: stacked_product(net, x, True),
    "slice backwards": lambda net, x: subscript(
        net, x, [1, 3, 3], [0, 0, -2, 1], [1, 0, 0, 0], [1, -2, 1, 1], beginMask=2, endMask=10, shrinkAxisMask=4
    ),
    "ellipsis": lambda net, x: subscript(
        net, x, [1, 6, 10, 1, 2], [0, 0, 1], [0, 0, 3], [1, 1, 1], ellipsisMask=1, newAxisMask=2
    ),
    "slice": lambda net, x: net.op("SLICE", [x, ints(0, 1, 2, 0), ints(1, -1, 3, 2)], [1, 5, 3, 2]),
    "split": lambda net, x: net.add(
        "SPLIT", [np.int32(-1), x], [net.tensor([1, 6, 10, 2]) for _ in "ab"], "Split", numSplits=2
    ),
    "uneven split": lambda net, x: net.add(
        "SPLIT_V", [x, ints(-1, 3), np.int32(2)], [net.tensor([1, 6, n, 4]) for n in (7, 3)], "SplitV", numSplits=2
    ),
    "pack": lambda net, x: net.op(
        "PACK", [x, net.op("NEG", [x], SHAPE)], [1, 6, 10, 2, 4], "Pack", valuesCount=2, axis=-2
    ),
    "unpack": lambda net, x: net.add("UNPACK", [x], [net.tensor([1, 6, 10]) for _ in "abcd"], "Unpack", num=4, axis=3),
    "gather": lambda net, x: net.op("GATHER", [x, ints([3, 0], [2, 1])], [1, 6, 2, 2, 4], "Gather", axis=2),
    "tile": lambda net, x: net.op("TILE", [x, ints(1, 2, 1, 2)], [1, 12, 10, 8]),
    "pad": lambda net, x: net.op("PAD", [x, ints([0, 0], [1, 2], [0, 3], [2, 1])], [1, 9, 13, 7]),
    "softmax": lambda net, x: net.op("SOFTMAX", [x], SHAPE, "Softmax", beta=0.5),
    "reductions": lambda net, x: net.op(
        "DIV",
        [
            net.op("SUM", [x, ints(1, -1)], [1, 10], "Reducer"),
            net.op("REDUCE_MAX", [x, ints(1, 2, 3)], [1, 1, 1, 1], "Reducer", keepDims=True),
        ],
        [1, 1, 1, 10],
        "Div",
    ),
    "activations": chain("HARD_SWISH", "GELU", "TANH", "EXP", "RSQRT", "SQUARE", "RELU_N1_TO_1"),
    "waves and ELU": chain("ELU", "SIN", "COS", "LOG"),
    "GELU by tanh": lambda net, x: net.op("GELU", [x], SHAPE, "Gelu", approximate=True),
    "a max pool as litert-torch pads it": lambda net, x: net.op(
        "MAX_POOL_2D",
        [net.op("PADV2", [x, MARGINS, np.float32(-np.inf)], PADDED)],
        SHAPE,
        "Pool2D",
        **window(padding=VALID, filterWidth=5, filterHeight=5),
    ),
    "reflected": lambda net, x: net.op("MIRROR_PAD", [x, MARGINS], PADDED, "MirrorPad", mode=0),
    "mirrored": lambda net, x: net.op("MIRROR_PAD", [x, MARGINS], PADDED, "MirrorPad", mode=1),
    "broadcast": lambda net, x: net.op("BROADCAST_TO", [x, ints(2, 6, 10, 4)], [2, 6, 10, 4]),
    "leaks": lambda net, x: net.op(
        "MAXIMUM",
        [net.op("LEAKY_RELU", [x], SHAPE, "LeakyRelu", alpha=0.2), net.op("PRELU", [x, w(1, 1, 4)], SHAPE)],
        SHAPE,
    ),
}


def litert(path, x):
    oracle = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    oracle.allocate_tensors()
    oracle.set_tensor(oracle.get_input_details()[0]["index"], x)
    oracle.invoke()
    return oracle.get_tensor(oracle.get_output_details()[0]["index"])


@pytest.mark.parametrize("case", CASES)
def test_operator(case, tmp_path):
    net, path, x = Writer(), tmp_path / "case.tflite", w(*SHAPE)
    path.write_bytes(net.finish(CASES[case](net, net.input(SHAPE))))
    expected = litert(path, x)
    for outputs in (infer(path, x, "cpu", tmp_path), run_exported(path, x, tmp_path)):
        (got,) = outputs.values()
        np.testing.assert_allclose(got, expected, atol=1e-5, rtol=1e-5, strict=True)


@pytest.mark.parametrize("dtype, zero", [("int8", -20), ("uint8", 100), ("int16", 0)])
def test_a_quantized_convolution_gives_litert_s_integers(dtype, zero, tmp_path):
    """LiteRT rounds twice in fixed point, so a sum that is nearly a tie may go the other way."""
    net, path, step = Writer(), tmp_path / "case.tflite", 0.04 if dtype != "int16" else 2e-4
    per_channel = np.linspace(0.003, 0.005, 1 if dtype == "uint8" else 5)
    if dtype == "uint8":
        weights = net.constant(random.integers(0, 255, (5, 3, 3, 4), np.uint8), (per_channel, 120))
    else:
        weights = net.constant(random.integers(-127, 127, (5, 3, 3, 4), np.int8), (per_channel, 0))
    bias = net.constant(random.integers(-3000, 3000, 5, np.int32), (per_channel * step / 2, 0))
    inputs = [net.input(SHAPE, dtype, (step / 2, zero)), weights, bias]
    result = net.tensor([1, 6, 10, 5], dtype, (step / 2, zero))
    path.write_bytes(net.finish(net.add("CONV_2D", inputs, [result], "Conv2D", **window(), quantizedBiasType=2)))

    x = random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, SHAPE, dtype)
    expected = litert(path, x)
    assert expected.max() == np.iinfo(dtype).max, "some results must be held to the range"
    for backend in ("cpu", "reference"):
        (got,) = infer(path, x, backend, tmp_path).values()
        apart = np.abs(got / (step / 2) + zero - expected)
        assert apart.max() < 1.01 and (apart > 0.01).mean() < 0.02
