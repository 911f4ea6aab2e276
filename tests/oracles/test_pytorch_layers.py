"""PyTorch's ordinary layers, as its exporter writes them, against PyTorch itself."""

import mil
import numpy as np
import onnx
import pytest
import torch
from conftest import infer, is_ready, posescope, run_exported, slow
from test_coreml import checked
from torch import nn
from torch.nn import functional

X = np.random.default_rng(0).normal(size=(1, 8, 11, 14)).astype(np.float32) * 2
WEIGHTS = torch.from_numpy(np.random.default_rng(1).normal(size=(5, 8)).astype(np.float32))


class Calling(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def resized(**how):
    return Calling(lambda x: functional.interpolate(x, mode="bicubic", **how))


# Each layer, and the operator that it must be written as for the case to test that.
LAYERS = {
    "group norm": (nn.GroupNorm(2, 8), "InstanceNormalization"),
    "instance norm": (nn.InstanceNorm2d(8, affine=True), "InstanceNormalization"),
    "layer norm over three axes": (nn.LayerNorm(X.shape[1:]), "LayerNormalization"),
    "tanh GELU": (nn.GELU("tanh"), "Gelu"),
    "Mish": (nn.Mish(), "Tanh|Mish"),
    "ELU": (nn.ELU(0.7), "Elu"),
    "reflecting pad": (nn.Conv2d(8, 4, 5, padding=2, padding_mode="reflect"), "Pad"),
    "replicating pad": (nn.ReplicationPad2d((1, 2, 3, 0)), "Pad"),
    "bicubic": (resized(scale_factor=2), "Resize"),
    "bicubic by the corners": (resized(size=(7, 19), align_corners=True), "Resize"),
    "einsum with weights": (Calling(lambda x: torch.einsum("bchw,kc->bkhw", x, WEIGHTS)), "Einsum"),
    "einsum of two values": (Calling(lambda x: torch.einsum("bchw,bdhw->bcd", x, x.relu()) / 30), "Einsum"),
    "sine and cosine": (Calling(lambda x: torch.cat([x.sin(), (3 * x).cos()], 1)), "Sin"),
    "mean pool with ceiling": (nn.AvgPool2d(2, ceil_mode=True), "AveragePool"),
    "padded mean pool with ceiling": (nn.AvgPool2d(3, 2, 1, ceil_mode=True), "AveragePool"),
    "the same without its padding": (nn.AvgPool2d(3, 2, 1, True, count_include_pad=False), "AveragePool"),
}


@pytest.mark.parametrize("case", [name if name == "group norm" else slow(name) for name in LAYERS])
def test_layer(case, tmp_path):
    layer, operators = LAYERS[case]
    torch.manual_seed(0)
    for parameter in layer.parameters():
        nn.init.normal_(parameter, std=0.3)
    path, package = tmp_path / "layer.onnx", tmp_path / "layer.mlpackage"
    torch.onnx.export(layer.eval(), (torch.from_numpy(X),), path, verbose=False)
    assert set(operators.split("|")) & {node.op_type for node in onnx.load(path).graph.node}
    expected = layer(torch.from_numpy(X)).detach().numpy()

    for backend in ["cpu", "reference", *filter(is_ready, ["openvino-cpu", "onnxruntime-cpu"])]:
        (got,) = infer(path, X, backend, tmp_path).values()
        np.testing.assert_allclose(got, expected, atol=2e-5, rtol=2e-5, strict=True, err_msg=backend)
    (got,) = run_exported(path, X, tmp_path).values()
    np.testing.assert_allclose(got, expected, atol=2e-5, rtol=2e-5, strict=True)

    (simulated,) = infer(path, X, "ane-sim", tmp_path).values()
    (halved,) = run_exported(path, X, tmp_path, precision="float16").values()
    posescope("export", path, "-o", package)
    (packaged,) = mil.evaluate(checked(package), X.transpose(mil.input_order(package)), half=True).values()
    for got in (simulated, halved, packaged.transpose(np.argsort(mil.output_order(package)))):
        np.testing.assert_allclose(got, expected, atol=2e-2, rtol=1e-2)
