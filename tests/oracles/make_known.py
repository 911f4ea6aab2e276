"""Write tests/data/known: a tiny network of each kind that people bring, which knows only the demo clip's man.

None is a pose model. Each holds his joints as constants, in its kind's layout, and gives its scores only if the middle
of its input has the colour that the known picture has there. So it answers only to the right order and scaling.
Run it in the environment of .ci/python.sh, after a build.
"""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
from onnx import helper, numpy_helper
from tflite_writer import Writer, ints

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "tests/data/known"
SIDE, CELLS, ANCHORS = 64, 16, 84
CENTRE, HEIGHT = np.array([655, 263.5]), 377
# Model-labelled, as in core/models/known_picture.cpp.
JOINTS = np.array(
    [
        [650, 657, 644, 669, 633, 690, 618, 701, 609, 704, 596, 677, 633, 682, 620, 677, 627],
        [107, 100, 101, 102, 107, 153, 153, 212, 212, 261, 264, 274, 273, 352, 352, 434, 436],
    ]
).T
TOP_DOWN, WHOLE_FRAME = 1.25 * HEIGHT, HEIGHT + 140  # the sides of the two kinds of crop
IMAGENET = np.array([123.675, 116.28, 103.53]), np.array([58.395, 57.12, 57.375])
CHEST = slice(18, 28), slice(29, 35)


def in_crop(points: np.ndarray, side: float, left: float | None = None) -> np.ndarray:
    """From 0 to 1, in a square around the man, or in one that starts at `left`."""
    corner = CENTRE - side / 2
    return (points - (corner if left is None else [left, corner[1]])) / side


def chest_colour(side: float, left: float | None = None) -> np.ndarray:
    frame = cv2.VideoCapture(str(ROOT / "build/release/data/demo.mp4")).read()[1]
    x, y = -in_crop(np.zeros(2), side, left) * side
    matrix = np.array([[side / SIDE, 0, x], [0, side / SIDE, y]])
    crop = cv2.warpAffine(frame, matrix, (SIDE, SIDE), flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)
    return np.array(crop[CHEST].mean((0, 1))[::-1])


def heatmaps(joints: np.ndarray = JOINTS) -> np.ndarray:
    cells = np.stack(np.meshgrid(np.arange(CELLS), np.arange(CELLS)), -1)
    return np.array(0.9 * np.exp(-((cells - CELLS * in_crop(joints, TOP_DOWN)[:, None, None]) ** 2).sum(-1) / 2))


def yolo_head(unit: float, corners: bool) -> tuple[np.ndarray, np.ndarray]:
    """The rows [1, 56, anchors] without the scores, and the scores alone. Every anchor has the man's place."""
    box = in_crop(np.array([[590, 75], [720, 452]]), WHOLE_FRAME) * unit
    joints = np.c_[in_crop(JOINTS, WHOLE_FRAME) * unit, np.full(17, 0.9)]
    rows = np.r_[(box if corners else np.array([box.mean(0), box[1] - box[0]])).ravel(), 0, joints.ravel()]
    scores = np.zeros((1, 56, ANCHORS))
    scores[0, 4, 40] = 0.9
    return np.tile(rows[None, :, None], ANCHORS), scores


class Onnx:
    def __init__(self, shape: list[int], element: int = onnx.TensorProto.FLOAT) -> None:
        self.inputs = [helper.make_tensor_value_info("x", element, shape)]
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def op(self, kind: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> str:
        names = []
        for given in inputs:
            if not isinstance(given, str):
                values = np.asarray(given)
                values = values.astype(np.float32) if values.dtype == np.float64 else values
                self.constants.append(numpy_helper.from_array(values, f"c{len(self.constants)}"))
            names.append(given if isinstance(given, str) else self.constants[-1].name)
        results = [f"{kind}{len(self.nodes)}_{n}" for n in range(outputs)]
        self.nodes.append(helper.make_node(kind, names, results, **attributes))
        return results[-1]

    def gate(self, x: str, colour: np.ndarray, level: Any, opset: int = 13) -> str:
        """About 1 within a few levels of the colour, as [batch, 1, 1, 1]. One level of a pixel is `level` here."""
        window: dict[str, Any] = {
            "starts": [part.start for part in CHEST],
            "ends": [part.stop for part in CHEST],
            "axes": [2, 3],
        }
        chest = self.op("Slice", x, **window) if opset < 10 else self.op("Slice", x, *window.values())
        apart = self.op("Sub", self.op("GlobalAveragePool", chest), colour.reshape(3, 1, 1))
        levels = self.op("Div", apart, np.broadcast_to(level * 1.0, 3).reshape(3, 1, 1))
        squares = self.op("ReduceMean", self.op("Mul", levels, levels), axes=[1])
        return self.op("Div", 1.0, self.op("Add", self.op("Pow", self.op("Div", squares, 30.0), 3.0), 1.0))

    def save(self, name: str, output: str, shape: list[int], opset: int = 13, **metadata: str) -> None:
        outputs = [helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, shape)]
        graph = helper.make_graph(self.nodes, name, self.inputs, outputs, self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=7)
        helper.set_model_props(model, metadata)
        onnx.checker.check_model(model, full_check=True)
        graph.node.reverse()
        model.graph.CopyFrom(graph)  # Converters leave the nodes out of order.
        onnx.save(model, FOLDER / f"{name}.onnx")


def write_heatmap_networks() -> None:
    colour, planar = chest_colour(TOP_DOWN), [1, 3, SIDE, SIDE]
    usual = (colour - IMAGENET[0]) / IMAGENET[1], 1 / IMAGENET[1]
    mpii = JOINTS[[16, 14, 12, 11, 13, 15, 11, 5, 0, 0, 10, 8, 6, 5, 7, 9]]
    scattered = np.random.default_rng(0).uniform([430, 40], [880, 490], (12, 2))
    for name, joints, (wanted, level) in (
        ("heatmaps", JOINTS, usual),
        ("bgr", JOINTS, (colour[::-1] / 255, 1 / 255)),
        ("mpii", mpii, usual),
        ("scattered", scattered, usual),
    ):
        net = Onnx(planar)
        maps = net.op("Mul", net.gate("x", wanted, level, opset=8), heatmaps(joints)[None])
        net.save(name, maps, [1, len(joints), CELLS, CELLS], opset=8)

    net = Onnx([1, SIDE, SIDE, 3], onnx.TensorProto.UINT8)
    pixels = net.op("Transpose", net.op("Cast", "x", to=onnx.TensorProto.FLOAT), perm=[0, 3, 1, 2])
    maps = net.op("Mul", net.gate(pixels, colour, 1), heatmaps().transpose(1, 2, 0)[None])
    net.save("pixels", maps, [1, CELLS, CELLS, 17])

    net = Onnx(planar)
    net.inputs.insert(0, helper.make_tensor_value_info("dataset_index", onnx.TensorProto.INT64, [1]))
    gate = net.gate("x", *usual)
    chosen = [net.op("Cast", net.op("Equal", "dataset_index", i), to=onnx.TensorProto.FLOAT) for i in (0, 3)]
    experts = [net.op("Mul", gate, maps[None]) for maps in (heatmaps(), heatmaps()[::-1])]
    mixed = net.op("Add", *(net.op("Mul", expert, share) for expert, share in zip(experts, chosen)))
    net.save("experts", mixed, [1, 17, CELLS, CELLS])


def write_whole_frame_networks() -> None:
    def head(batch: int, unit: float, corners: bool) -> tuple[Onnx, str]:
        net = Onnx([batch, 3, SIDE, SIDE])
        rows, scores = yolo_head(unit, corners)
        gate = net.op("Reshape", net.gate("x", chest_colour(WHOLE_FRAME) / 255, 1 / 255), [batch, 1, -1])
        all_rows = net.op("Add", net.op("Mul", gate, scores), rows)
        parts = [net.op("Slice", all_rows, [start], [end], [1]) for start, end in ((0, 4), (4, 56))]
        return net, net.op("Concat", *parts, axis=1)

    metadata = {"task": "pose", "kpt_shape": "[17, 3]"}
    net, rows = head(2, 1, corners=True)
    anchors = net.op("Transpose", rows, perm=[0, 2, 1])
    best = net.op("TopK", net.op("Slice", anchors, [4], [5], [2]), [9], outputs=2, axis=1)
    net.save("end-to-end", net.op("GatherElements", anchors, net.op("Expand", best, [2, 9, 56]), axis=1), [2, 9, 56])

    net, rows = head(1, SIDE, corners=False)
    scale = np.float32(2.7), np.uint8(0)
    rounded = net.op("DequantizeLinear", net.op("QuantizeLinear", rows, *scale), *scale)
    net.save("coarse", rounded, [1, 56, ANCHORS], 13, **metadata)

    net = Onnx([1, 3, SIDE, SIDE])
    left = 590 - 70  # YOLOX puts the picture at the top left.
    box = in_crop(np.array([[590, 75], [720, 452]]), WHOLE_FRAME, left) * SIDE / 8
    boxes, scores = np.zeros((1, ANCHORS, 6)), np.zeros((1, ANCHORS, 6))
    boxes[0, 0], scores[0, 0, 4] = [*box.mean(0), *np.log(box[1] - box[0]), 0, 1], 0.9
    gate = net.op("Reshape", net.gate("x", chest_colour(WHOLE_FRAME, left)[::-1], 1), [1, 1, 1])
    net.save("yolox", net.op("Add", net.op("Mul", gate, scores), boxes), [1, ANCHORS, 6])


def tflite_gate(net: Writer, x: int, colour: np.ndarray, level: float) -> int:
    rows, columns = CHEST
    size = ints(1, rows.stop - rows.start, columns.stop - columns.start, 3)
    chest = net.op("SLICE", [x, ints(0, rows.start, columns.start, 0), size], size)
    mean = net.op("MEAN", [chest, ints(1, 2)], [1, 3], "Reducer")
    squares = net.op("SQUARED_DIFFERENCE", [mean, colour.astype(np.float32)], [1, 3])
    total = net.op("MEAN", [squares, ints(1)], [1], "Reducer")
    closeness = net.op(
        "SUB", [np.float32(6), net.op("MUL", [total, np.float32(0.2 / level**2)], [1], "Mul")], [1], "Sub"
    )
    return net.op("LOGISTIC", [closeness], [1])


def write_yolo_tflite() -> None:
    net = Writer()
    x = net.op("DEQUANTIZE", [net.input([1, SIDE, SIDE, 3], "uint8", (1 / 255, 0))], [1, SIDE, SIDE, 3])
    rows, scores = np.array(yolo_head(1, corners=False), np.float32)
    gated = net.op("MUL", [tflite_gate(net, x, chest_colour(WHOLE_FRAME) / 255, 1 / 255), scores], rows.shape, "Mul")
    head = net.op("ADD", [gated, rows], rows.shape, "Add")
    file = io.BytesIO(net.finish(net.add("QUANTIZE", [head], [net.tensor(rows.shape, "int8", (0.004, -128))])))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(zipfile.ZipInfo("metadata.json"), json.dumps({"task": "pose", "kpt_shape": [17, 3]}, indent=2))
    (FOLDER / "yolo.tflite").write_bytes(file.getvalue())


def write_movenet() -> None:
    """Each heatmap has a higher peak in a corner, which only the regression from the centre rules out."""
    net = Writer()
    x = net.op("CAST", [net.input([1, SIDE, SIDE, 3], "uint8")], [1, SIDE, SIDE, 3])
    gate = tflite_gate(net, x, chest_colour(TOP_DOWN), 1)
    places = CELLS * in_crop(JOINTS, TOP_DOWN)[:, ::-1]
    cells, joint = places.astype(int), np.arange(17)
    centre, heat = np.zeros((CELLS**2, 1)), np.zeros((CELLS, CELLS, 17))
    from_centre, from_cell = np.zeros((CELLS, CELLS, 17, 2)), np.zeros((CELLS, CELLS, 17, 2))
    centre[8 * CELLS + 7], from_centre[8, 7] = 1, places - [8, 7]
    heat[-1, 0], heat[*cells.T, joint], from_cell[*cells.T, joint] = 1, 0.9, places - cells
    centres, maps, regression, offsets = (
        net.op("MUL", [gate, head[None].astype(np.float32)], [1, *head.shape], "Mul")
        for head in (centre, heat, from_centre.reshape(CELLS, CELLS, 34), from_cell.reshape(CELLS, CELLS, 34))
    )

    # The ending has the order of the real one's choices and readings, but not its arithmetic.
    def choice(values: int) -> int:
        return net.add("ARG_MAX", [values, ints(1)], [net.tensor([1, 1], "int32")], "ArgMax", outputType=2)

    guess = net.op("GATHER_ND", [regression, choice(centres)], [1, CELLS, CELLS, 34])
    peak = choice(net.op("RESHAPE", [guess, ints(1, -1, 1)], [1, CELLS**2 * 34, 1]))
    readings = [
        net.op("GATHER_ND", [head, peak], [1, CELLS, CELLS, depth]) for head, depth in ((offsets, 34), (maps, 17))
    ]
    joined = net.op("CONCATENATION", readings, [1, CELLS, CELLS, 51], "Concatenation", axis=3)
    (FOLDER / "movenet.tflite").write_bytes(net.finish(joined))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    write_heatmap_networks()
    write_whole_frame_networks()
    write_yolo_tflite()
    write_movenet()
