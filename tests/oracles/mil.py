"""Open a Core ML package with Apple's own loader, and evaluate the rebuilt program with PyTorch."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import coremltools
import numpy as np
import torch
from coremltools.converters.mil.frontend.milproto.load import load
from torch.nn import functional

Rounding = Callable[[torch.Tensor], torch.Tensor]


def rebuild(package: Path) -> tuple[Any, Any]:
    """The raw protobuf, and the function that coremltools makes of it."""
    model = coremltools.models.MLModel(str(package), skip_model_load=True)
    spec = model.get_spec()
    return spec, load(spec, spec.specificationVersion, model.weights_dir).functions["main"]


def order_of(feature: Any) -> list[int]:
    """The network's axes in the order that a package's input or output has them, as its description says."""
    return list(json.loads(feature.shortDescription.split("in the order ")[1]))


def input_order(package: Path) -> list[int]:
    return order_of(rebuild(package)[0].description.input[0])


def output_order(package: Path, index: int = 0) -> list[int]:
    return order_of(rebuild(package)[0].description.output[index])


def padded(x: torch.Tensor, pad: list[int], value: float = 0) -> torch.Tensor:
    top, bottom, left, right = pad
    return functional.pad(x, (left, right, top, bottom), value=value)


def layer_norm(a: dict[str, Any], rounded: Rounding) -> torch.Tensor:
    centred = rounded(a["x"] - rounded(a["x"].mean(a["axes"], keepdim=True)))
    variance = rounded(rounded(centred**2).mean(a["axes"], keepdim=True))
    normal = rounded(centred * rounded(torch.rsqrt(rounded(variance + a["epsilon"]))))
    return rounded(normal * a["gamma"][:, None, None]) + a["beta"][:, None, None]


def depth_to_space(x: torch.Tensor, block: int) -> torch.Tensor:
    n, c, h, w = x.shape
    return (
        x.reshape(n, block, block, -1, h, w).permute(0, 3, 4, 1, 5, 2).reshape(n, c // block**2, h * block, w * block)
    )


def space_to_depth(x: torch.Tensor, block: int) -> torch.Tensor:
    """In TensorFlow's order, whose operator coremltools converts to this one as it is: the channel varies fastest."""
    return functional.pixel_unshuffle(x, block).unflatten(1, (x.shape[1], -1)).transpose(1, 2).flatten(1, 2)


def apply(kind: str, a: dict[str, Any], rounded: Rounding) -> torch.Tensor:
    x: Any = a.get("x")
    assert a.get("pad_type", "custom") == "custom"
    match kind:
        case "conv":
            return functional.conv2d(
                padded(x, a["pad"]), a["weight"], a["bias"], a["strides"], 0, a["dilations"], a["groups"]
            )
        case "conv_transpose":
            return functional.conv_transpose2d(x, a["weight"], a["bias"], a["strides"], a["pad"][::2], 0, a["groups"])
        case "max_pool":
            return functional.max_pool2d(padded(x, a["pad"], -np.inf), a["kernel_sizes"], a["strides"])
        case "upsample_bilinear":
            assert a["half_pixel_centers"] != a["align_corners"]
            scale = (a["scale_factor_height"], a["scale_factor_width"])
            return functional.interpolate(x, scale_factor=scale, mode="bilinear", align_corners=a["align_corners"])
        case "upsample_nearest_neighbor":
            return functional.interpolate(x, scale_factor=(a["scale_factor_height"], a["scale_factor_width"]))
        case "resize_bilinear":
            size = (a["target_size_height"], a["target_size_width"])
            corners = {"STRICT_ALIGN_CORNERS": True, "UNALIGN_CORNERS": False}[a["sampling_mode"]]
            return functional.interpolate(x, size, mode="bilinear", align_corners=corners)
        case "slice_by_index":
            assert not any(a["begin_mask"] + a["end_mask"] + a["squeeze_mask"])
            return x[tuple(map(slice, a["begin"], a["end"], a["stride"]))]
        case "matmul":
            assert not a["transpose_x"] and not a["transpose_y"]
            return x @ a["y"]
        case "slice_by_size":
            return x[tuple(slice(begin, begin + size) for begin, size in zip(a["begin"], a["size"]))]
        case "gelu":
            return functional.gelu(x, approximate={"EXACT": "none"}[a["mode"]])
        case "layer_norm":
            return layer_norm(a, rounded)
    simple: dict[str, Callable[[], torch.Tensor]] = {
        "add": lambda: x + a["y"],
        "mul": lambda: x * a["y"],
        "sub": lambda: x - a["y"],
        "real_div": lambda: x / a["y"],
        "maximum": lambda: x.maximum(a["y"]),
        "minimum": lambda: x.minimum(a["y"]),
        "abs": lambda: x.abs(),
        "round": lambda: x.round(),
        "clip": lambda: x.clamp(a["alpha"], a["beta"]),
        "erf": lambda: x.erf(),
        "exp": lambda: x.exp(),
        "log": lambda: (x + a["epsilon"]).log(),
        "sin": lambda: x.sin(),
        "cos": lambda: x.cos(),
        "sqrt": lambda: x.sqrt(),
        "silu": lambda: functional.silu(x),
        "sigmoid_hard": lambda: (a["alpha"] * x + a["beta"]).clamp(0, 1),
        "reduce_sum": lambda: x.sum(a["axes"], a["keep_dims"]),
        "reduce_mean": lambda: x.mean(a["axes"], a["keep_dims"]),
        "reduce_max": lambda: x.amax(a["axes"], a["keep_dims"]),
        "reduce_l2_norm": lambda: rounded(rounded(x**2).sum(a["axes"], a["keep_dims"])).sqrt(),
        "gather": lambda: x.index_select(a["axis"], torch.tensor(a["indices"])),
        "identity": lambda: x,
        "relu": lambda: x.relu(),
        "prelu": lambda: functional.prelu(x, a["alpha"]),
        "relu6": lambda: x.clamp(0, 6),
        "sigmoid": lambda: x.sigmoid(),
        "softmax": lambda: x.softmax(a["axis"]),
        "reshape": lambda: x.reshape(a["shape"]),
        "transpose": lambda: x.permute(a["perm"]),
        "concat": lambda: torch.cat(a["values"], a["axis"]),
        "einsum": lambda: torch.einsum(a["equation"], *a["values"]),
        "pad": lambda: padded(x, a["pad"], float(a["constant_val"])),
        "space_to_depth": lambda: space_to_depth(x, a["block_size"]),
        "depth_to_space": lambda: depth_to_space(x, a["block_size"]),
    }
    return simple[kind]()


def evaluate(function: Any, picture: np.ndarray, half: bool, unscale_norms: bool = False) -> dict[str, np.ndarray]:
    """With `half`, every result is rounded to float16. `unscale_norms` undoes the scaling before each layer norm."""

    def rounded(x: torch.Tensor) -> torch.Tensor:
        return x.half().float() if half else x

    def value(var: Any) -> Any:
        if isinstance(var, list | tuple):
            return [value(item) for item in var]
        if var.name in values:
            return values[var.name]
        constant = np.asarray(var.val)
        return torch.from_numpy(constant.astype(np.float32)) if constant.dtype.kind == "f" else constant.tolist()

    values = {next(iter(function.inputs)): rounded(torch.from_numpy(picture))}
    for op in function.operations:
        if op.op_type == "const":
            continue
        arguments = {name: value(var) for name, var in op.inputs.items()}
        if unscale_norms and op.op_type == "layer_norm":
            arguments["x"] = value(op.x.op.x)
        values[op.outputs[0].name] = result = rounded(apply(op.op_type, arguments, rounded))
        assert tuple(result.shape) == op.outputs[0].shape, op.name
    return {var.name: values[var.name].numpy() for var in function.outputs}
