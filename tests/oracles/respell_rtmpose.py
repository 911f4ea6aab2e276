"""Write the RTMPose stand-in as real exporters write RTMPose, with activations of the real size.

The form "published" is Mul, ReduceSum and Sqrt, as in OpenMMLab's zips. "abs" is Abs, Pow, ReduceSum and Pow.
The head's convolution is made 7 times larger. ScaleNorm divides that out, so float32 results don't change.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper


def spelled(node: onnx.NodeProto, form: str) -> list[onnx.NodeProto]:
    x, y = node.input[0], node.output[0]
    total = helper.make_node("ReduceSum", [y + ".square"], [y + ".sum"])
    total.attribute.extend(node.attribute)
    if form == "published":
        return [helper.make_node("Mul", [x, x], [y + ".square"]), total, helper.make_node("Sqrt", [y + ".sum"], [y])]
    return [
        helper.make_node("Abs", [x], [y + ".abs"]),
        helper.make_node("Pow", [y + ".abs", "two"], [y + ".square"]),
        total,
        helper.make_node("Pow", [y + ".sum", "half"], [y]),
    ]


def respell(source: Path, target: Path, form: str) -> None:
    model = onnx.load(source)
    nodes = [
        new for node in model.graph.node for new in (spelled(node, form) if node.op_type == "ReduceL2" else [node])
    ]
    weights = [
        numpy_helper.from_array(7 * numpy_helper.to_array(tensor), tensor.name)
        if tensor.name.startswith("head.final_layer.")
        else tensor
        for tensor in model.graph.initializer
    ]
    if form == "abs":
        weights += [
            numpy_helper.from_array(np.array(value, np.float32), name) for name, value in (("two", 2), ("half", 0.5))
        ]
    model.graph.CopyFrom(helper.make_graph(nodes, model.graph.name, model.graph.input, model.graph.output, weights))
    onnx.save(model, target)
