"""Write small TFLite networks, operator by operator, with LiteRT's own schema."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

TYPES = {"float32": 0, "float16": 1, "int32": 2, "uint8": 3, "int16": 7, "int8": 9}
Scales = tuple[Any, Any] | tuple[Any, Any, int]  # the scale, the zero point, and the axis if there are several


class Writer:
    """A tensor is its index. Arrays among an operator's inputs become constants."""

    def __init__(self) -> None:
        self.model, self.graph = schema.ModelT(), schema.SubGraphT()
        self.model.version, self.model.subgraphs = 3, [self.graph]
        self.model.buffers, self.model.operatorCodes = [schema.BufferT()], []
        self.graph.tensors, self.graph.operators, self.graph.inputs = [], [], []

    def tensor(self, shape: Any, dtype: str = "float32", scales: Scales | None = None) -> int:
        tensor = schema.TensorT()
        tensor.name, tensor.shape, tensor.type = f"t{len(self.graph.tensors)}", list(shape), TYPES[dtype]
        if scales:
            stated = tensor.quantization = schema.QuantizationParametersT()
            stated.scale = np.ravel(scales[0]).tolist()
            stated.zeroPoint = np.broadcast_to(scales[1], len(stated.scale)).tolist()
            stated.quantizedDimension = scales[2] if len(scales) == 3 else 0
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def input(self, shape: Any, dtype: str = "float32", scales: Scales | None = None) -> int:
        index = self.tensor(shape, dtype, scales)
        self.graph.inputs.append(index)
        return index

    def constant(self, values: np.ndarray, scales: Scales | None = None) -> int:
        index, buffer = self.tensor(values.shape, values.dtype.name, scales), schema.BufferT()
        buffer.data = np.frombuffer(values.tobytes(), np.uint8)
        self.graph.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(buffer)
        return index

    def add(self, kind: str, inputs: list[Any], outputs: list[int], options: str = "", **fields: Any) -> int:
        """Returns the last output. `options` names the table of the operator's `fields`."""
        code, operator = schema.OperatorCodeT(), schema.OperatorT()
        code.builtinCode = getattr(schema.BuiltinOperator, kind)
        code.version = 2 if kind == "BROADCAST_TO" else 1  # LiteRT has dropped its first version.
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        operator.opcodeIndex, operator.outputs = len(self.model.operatorCodes), outputs
        operator.inputs = [x if isinstance(x, int) else self.constant(np.asarray(x)) for x in inputs]
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
            operator.builtinOptions = getattr(schema, f"{options}OptionsT")(**fields)
        self.model.operatorCodes.append(code)
        self.graph.operators.append(operator)
        return outputs[-1]

    def op(self, kind: str, inputs: list[Any], shape: Any, options: str = "", **fields: Any) -> int:
        """Adds an operator with one float result."""
        return self.add(kind, inputs, [self.tensor(shape)], options, **fields)

    def finish(self, output: int) -> bytes:
        self.graph.outputs = [output]
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def ints(*values: Any) -> np.ndarray:
    return np.array(values, np.int32)
