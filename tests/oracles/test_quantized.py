"""Tiny networks in each form that ONNX Runtime's quantizer writes, against ONNX Runtime.

Two correct runtimes can round a near tie differently, and later layers pass that on. So the measure is the root mean
square of our distance from the oracle, as a share of the distance that quantizing itself makes.
"""

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from conftest import infer, posescope, run_exported
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from test_coreml import checked
from torch import nn

PICTURES = np.random.default_rng(0).normal(size=(9, 1, 3, 32, 24)).astype(np.float32)
FORMS = {
    "qdq": {"per_channel": True},
    "qdq16": {"activation_type": QuantType.QUInt16, "extra_options": {"UseQDQContribOps": True}},
    "qdq4": {"weight_type": QuantType.QInt4},
    "operators": {
        "quant_format": QuantFormat.QOperator,
        "activation_type": QuantType.QUInt8,
        "per_channel": True,
        "reduce_range": True,  # Without VNNI, ONNX Runtime's own sums saturate on weights of more than 7 bits.
    },
    "dynamic": None,
}


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3, 2, 1), nn.ReLU6(), nn.Conv2d(8, 8, 3, 1, 1, groups=8), nn.ReLU())
        self.branch, self.mix = nn.Conv2d(8, 8, 1), nn.Linear(6, 6)

    def forward(self, x):
        x = nn.functional.max_pool2d(self.stem(8 * x), 2)
        return self.mix(torch.cat([x + self.branch(x), x * self.branch(x).sigmoid()], 1))


class Pictures(quantization.CalibrationDataReader):
    def __init__(self):
        self.left = iter(PICTURES[1:])

    def get_next(self):
        return next(({"x": picture} for picture in self.left), None)


def as_written(model, x):
    """Without optimisations, since those replace the file's operators with others that round differently."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model, options)
    return session.run(None, {session.get_inputs()[0].name: x})[0]


def rms(x):
    return float(np.sqrt(np.mean(np.square(x, dtype=np.float64))))


@pytest.mark.parametrize("form", FORMS)
def test_quantized_forms(form, tmp_path):
    torch.manual_seed(0)
    original, path, x = tmp_path / "float.onnx", tmp_path / "quantized.onnx", PICTURES[0]
    torch.onnx.export(Network(), (torch.from_numpy(x),), original, input_names=["x"], dynamo=False, opset_version=17)
    if FORMS[form] is None:
        quantization.quantize_dynamic(original, path, weight_type=QuantType.QUInt8)
    else:
        quantization.quantize_static(original, path, Pictures(), **FORMS[form])
    if form == "qdq":
        assert not {"Relu", "Clip"} & {node.op_type for node in onnx.load(path).graph.node}, "they are in the ranges"

    exact, expected = as_written(original, x), as_written(path, x)
    for outputs in (infer(path, x, "cpu", tmp_path), run_exported(path, x, tmp_path)):
        (got,) = outputs.values()
        print(form, rms(got - expected) / rms(expected - exact))
        assert rms(got - expected) < 0.2 * rms(expected - exact)
    (made_float,) = infer(f"{path}:precision=float", x, "reference", tmp_path).values()
    assert rms(made_float - exact) < (1.01 if form in ("qdq16", "qdq4") else 0.9) * rms(expected - exact)
    posescope("export", path, "-o", tmp_path / "m.mlpackage")
    checked(tmp_path / "m.mlpackage")
