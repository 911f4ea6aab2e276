"""Evaluate an ONNX network as strict float16 hardware would, with ONNX Runtime doing each operator."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

LEAST_NORMAL = 2.0**-14


def with_norms_spelled_out(nodes: list[onnx.NodeProto], opset: int) -> list[onnx.NodeProto]:
    """A runtime may square and sum in float16, so `ReduceL2` gets no wider arithmetic than the rest."""
    spelled = []
    for node in nodes:
        if node.op_type != "ReduceL2":
            spelled.append(node)
            continue
        assert opset < 18
        y = node.output[0]
        squares = helper.make_node("ReduceSumSquare", node.input, [y + ".squares"])
        squares.attribute.extend(node.attribute)
        spelled += [squares, helper.make_node("Sqrt", [y + ".squares"], [y])]
    return spelled


def rounding(source: str, target: str) -> list[onnx.NodeProto]:
    """To float16, with subnormal numbers made zero."""
    return [
        helper.make_node("Cast", [source], [target + ".half"], to=TensorProto.FLOAT16),
        helper.make_node("Cast", [target + ".half"], [target + ".wide"], to=TensorProto.FLOAT),
        helper.make_node("Abs", [target + ".wide"], [target + ".size"]),
        helper.make_node("Less", [target + ".size", "least_normal"], [target + ".tiny"]),
        helper.make_node("Where", [target + ".tiny", "nothing", target + ".wide"], [target]),
    ]


def evaluate(path: Path, x: np.ndarray) -> tuple[list[np.ndarray], list[str]]:
    """The outputs, and the names of all tensors that were not finite."""
    model = onnx.load(path)
    graph = model.graph
    nodes = with_norms_spelled_out(list(graph.node), model.opset_import[0].version)
    del graph.node[:]
    graph.node.extend(nodes)
    known = onnx.shape_inference.infer_shapes(model).graph
    floats = {v.name for v in [*known.value_info, *known.output] if v.type.tensor_type.elem_type == TensorProto.FLOAT}

    del graph.node[:]
    for node in nodes:
        names = list(node.output)
        node.output[:] = [name + ".exact" if name in floats else name for name in names]
        graph.node.append(node)
        graph.node.extend(step for name in names if name in floats for step in rounding(name + ".exact", name))
    for name, value in (("least_normal", LEAST_NORMAL), ("nothing", 0)):
        graph.initializer.append(numpy_helper.from_array(np.array(value, np.float32), name))
    outputs = [output.name for output in graph.output]
    inner = sorted(floats - set(outputs))
    graph.output.extend(map(helper.make_empty_tensor_value_info, inner))

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    values = dict(zip(outputs + inner, session.run(None, {graph.input[0].name: x})))
    return [values[name] for name in outputs], [name for name, y in values.items() if not np.isfinite(y).all()]
