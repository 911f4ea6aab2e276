"""Write a tiny ONNX network of each kind, with random weights, and what ONNX Runtime makes of one input.

They test the import, and find no people. Run it in the environment of .ci/python.sh.
"""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from safetensors.numpy import save_file
from torch import Tensor, nn
from torch.nn import functional

HERE = Path(__file__).parent
HEIGHT, WIDTH = 64, 32


def unit(inputs: int, outputs: int, size: int = 3, stride: int = 1, groups: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups), nn.SiLU())


class Heatmaps(nn.Module):
    """A ShuffleNet block, and a branch at half the size."""

    def __init__(self) -> None:
        super().__init__()
        self.stem, self.branch = unit(3, 12, 5, 4), nn.Sequential(unit(6, 6, 1), unit(6, 6, groups=6), nn.ReLU())
        self.down, self.head = unit(12, 12, stride=2), nn.Conv2d(12, 17, 1)

    def forward(self, x: Tensor) -> Tensor:
        kept, changed = self.stem(x).split(6, 1)
        x = torch.cat([kept, self.branch(changed)], 1)
        x = x.reshape(-1, 2, 6, 16, 8).transpose(1, 2).reshape(-1, 12, 16, 8)
        return self.head(x + functional.interpolate(self.down(x), scale_factor=2, mode="bilinear", align_corners=True))


class Transformer(nn.Module):
    """One block, with its layer norm and GELU spelled out by the old opset, and the classic decoder."""

    def __init__(self) -> None:
        super().__init__()
        self.patches, self.norm, self.qkv = nn.Conv2d(3, 8, 8, 8), nn.LayerNorm(8), nn.Linear(8, 24)
        self.mlp = nn.Sequential(nn.Linear(8, 16), nn.GELU(), nn.Linear(16, 8))
        self.head = nn.Sequential(nn.ConvTranspose2d(8, 4, 4, 2, 1), nn.BatchNorm2d(4), nn.ReLU(), nn.Conv2d(4, 17, 1))

    def forward(self, x: Tensor) -> Tensor:
        x = self.patches(x).flatten(2).transpose(1, 2)
        q, k, v = self.qkv(self.norm(x)).reshape(1, 32, 3, 2, 4).permute(2, 0, 3, 1, 4)
        x = x + ((q @ k.transpose(2, 3) / 2).softmax(-1) @ v).transpose(1, 2).reshape(1, 32, 8)
        return self.head((x + self.mlp(x)).transpose(1, 2).reshape(1, 8, 8, 4))


class Simcc(nn.Module):
    """Channel attention, a pixel shuffle, and a gated head on scaled tokens."""

    def __init__(self, joints: int) -> None:
        super().__init__()
        self.stem, self.gate, self.joints = unit(3, 8, 3, 16), nn.Conv2d(8, 8, 1), nn.Conv2d(2, joints, 1)
        self.mix, self.x, self.y = nn.Linear(32, 8), nn.Linear(4, 2 * WIDTH), nn.Linear(4, 2 * HEIGHT)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x = self.stem(x)
        x = x * functional.hardsigmoid(self.gate(functional.adaptive_avg_pool2d(x, 1)))
        x = self.joints(functional.pixel_shuffle(x, 2)).flatten(2)
        u, v = self.mix(x / x.norm(dim=-1, keepdim=True).clamp(min=1e-5)).split(4, 2)
        x = u * ((u @ v.transpose(1, 2)).relu().square() @ v) / x.shape[1] + v
        return self.x(x), self.y(x)


class Pyramid(nn.Module):
    """Gives `fields` numbers for each cell of strides 8, 16 and 32, after MMDeploy's form of YOLOX's first layer."""

    def __init__(self, fields: int) -> None:
        super().__init__()
        self.stages = nn.ModuleList([unit(12, 4, 3, 4), unit(4, 4, 3, 2), unit(4, 4, 3, 2)])
        self.head = nn.Conv2d(4, fields, 1)

    def cells(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The numbers [1, fields, anchors], and each anchor's corner [2, anchors] and stride [1, anchors]."""
        batch, _, height, width = x.shape
        x = x.reshape(batch, 3, height // 2, 2, width // 2, 2).permute(0, 5, 3, 1, 2, 4).flatten(1, 3)
        numbers, corners, strides = [], [], []
        for stage, stride in zip(self.stages, (8, 16, 32)):
            x = stage(x)
            numbers.append(self.head(x + functional.max_pool2d(x, 5, 1, 2)).flatten(2))
            rows, columns = torch.meshgrid(torch.arange(x.shape[2]), torch.arange(x.shape[3]), indexing="ij")
            corners.append(torch.stack([columns, rows]).flatten(1).float() * stride)
            strides.append(torch.full_like(corners[-1][:1], stride))
        return torch.cat(numbers, 2), torch.cat(corners, 1), torch.cat(strides, 1)


class Yolox(Pyramid):
    def forward(self, x: Tensor) -> Tensor:
        numbers = self.cells(x / 128)[0]
        return torch.cat([numbers[:, :4], numbers[:, 4:].sigmoid()], 1).transpose(1, 2)


class YoloPose(Pyramid):
    def forward(self, x: Tensor) -> Tensor:
        numbers, corners, strides = self.cells(x)
        joints = numbers[:, 5:].reshape(1, 17, 3, -1)
        joints = torch.cat([joints[:, :, :2] * strides + corners, joints[:, :, 2:].sigmoid()], 2).flatten(1, 2)
        box = [numbers[:, :2] + corners, numbers[:, 2:4].sigmoid() * strides, numbers[:, 4:5].sigmoid()]
        return torch.cat([*box, joints], 1)


class Deployed(Pyramid):
    """Decodes its boxes, as MMDeploy's detectors do. `add_suppression` gives it their ending."""

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        numbers, corners, strides = (part.transpose(-1, -2) for part in self.cells(x / 128))
        centre, half = numbers[..., :2] * strides + corners, numbers[..., 2:4].exp() * strides / 2
        return torch.cat([centre - half, centre + half], 2), numbers[..., 4:].sigmoid()


def add_suppression(model: onnx.ModelProto) -> None:
    graph = model.graph
    graph.initializer.append(numpy_helper.from_array(np.array([9]), "most"))
    graph.initializer.append(numpy_helper.from_array(np.array(2), "anchor"))
    graph.node.extend(
        [
            helper.make_node("Transpose", ["decoded_scores"], ["scores"], perm=[0, 2, 1]),
            helper.make_node("NonMaxSuppression", ["decoded_boxes", "scores", "most"], ["chosen"]),
            helper.make_node("Gather", ["chosen", "anchor"], ["labels"], axis=1),
            helper.make_node("Gather", ["decoded_boxes", "labels"], ["dets"], axis=1),
        ]
    )
    del graph.output[:]
    graph.output.extend(helper.make_empty_tensor_value_info(name) for name in ("dets", "labels"))


def store_as_halves(model: onnx.ModelProto) -> None:
    for weights in model.graph.initializer:
        if weights.data_type == onnx.TensorProto.FLOAT:
            name = weights.name
            weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights).astype(np.float16), name + ".half"))
            model.graph.node.insert(0, helper.make_node("Cast", [name + ".half"], [name], to=onnx.TensorProto.FLOAT))


def main() -> None:
    warnings.simplefilter("ignore")
    torch.manual_seed(1)
    picture = (torch.rand(1, 3, HEIGHT, WIDTH) * 4 - 2).half().float()
    batch, free = {"input": {0: "batch"}}, {"input": {0: "batch", 2: "height", 3: "width"}}
    networks: dict[str, tuple[nn.Module, list[str], int, Any]] = {
        "heatmaps": (Heatmaps(), ["heatmaps"], 11, batch),
        "transformer": (Transformer(), ["heatmaps"], 11, None),
        "simcc17": (Simcc(17), ["simcc_x", "simcc_y"], 11, batch),
        "simcc26": (Simcc(26), ["simcc_x", "simcc_y"], 13, batch),
        "simcc133": (Simcc(133), ["simcc_x", "simcc_y"], 18, batch),
        "yolo-pose": (YoloPose(56), ["output0"], 17, free),
        "yolox": (Yolox(7), ["output"], 11, None),
        "deployed": (Deployed(5), ["decoded_boxes", "decoded_scores"], 11, free),
    }
    expected = {"input": picture.numpy().astype(np.float16)}
    for name, (network, outputs, opset, axes) in networks.items():
        path = HERE / f"{name}.onnx"
        options = {"input_names": ["input"], "output_names": outputs, "opset_version": opset, "dynamic_axes": axes}
        torch.onnx.export(network.eval(), (picture,), path, dynamo=False, **options)
        model = onnx.load(path)
        if name == "simcc26":
            store_as_halves(model)
        if name == "yolo-pose":
            helper.set_model_props(model, {"task": "pose", "kpt_shape": "[17, 3]", "imgsz": f"[{HEIGHT}, {WIDTH}]"})
        results = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"input": picture.numpy()})
        expected |= {f"{name}/{output}": result for output, result in zip(outputs, results)}
        if name == "deployed":
            add_suppression(model)
        path.with_suffix(".data").unlink(missing_ok=True)
        onnx.save(model, path, save_as_external_data=name == "heatmaps", location=f"{name}.data", size_threshold=256)
    save_file(expected, HERE / "expected.safetensors")


if __name__ == "__main__":
    main()
