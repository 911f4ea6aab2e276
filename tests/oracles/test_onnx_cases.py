"""ONNX's own backend cases, for each operator that we claim. A case matches, or is refused for a reason that is true.

A network here has one input, so a case's further inputs become constants.
"""

import re
import subprocess
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from conftest import PROGRAM, ROOT
from onnx import helper, numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.reference import ReferenceEvaluator

SOURCE = "".join(path.read_text() for path in (ROOT / "core/onnx/import").glob("*_operators.cpp"))
CLAIMED = set(re.findall(r'\{"([A-Z]\w+)",\s+[a-z\[]', SOURCE))


class Case:
    def __init__(self, given):
        self.name, self.model = given.name, given.model
        self.inputs, self.outputs = (list(map(as_array, values)) for values in given.data_sets[0])
        self.tolerances = {"rtol": given.rtol, "atol": max(given.atol, 1e-6)}
        self.x, self.nodes = self.inputs[0] if self.inputs else None, list(self.model.graph.node)

    def has(self, name, is_so=lambda value: value != 0):
        attributes = (attribute for node in self.nodes for attribute in node.attribute if attribute.name == name)
        return any(is_so(helper.get_attribute_value(attribute)) for attribute in attributes)

    def takes(self, *places):
        return any(node.input[place] for node in self.nodes for place in places if place < len(node.input))

    def uses(self, *types):
        return any(node.op_type in types for node in self.nodes)

    def run(self, folder):
        """Returns the outputs, or the words of a refusal. A fixed batch of pictures runs one picture at a time."""
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        for port, value in zip(model.graph.input[1:], self.inputs[1:]):
            model.graph.initializer.append(numpy_helper.from_array(value, port.name))
        del model.graph.input[1:]
        folder.mkdir()
        onnx.save(model, folder / "case.onnx")
        whole = self.infer(self.x, folder)
        if not isinstance(whole, str) or self.x.size == 0 or f"expects shape {[1, *self.x.shape[1:]]}" not in whole:
            return whole
        return list(map(np.concatenate, zip(*(self.infer(picture[None], folder) for picture in self.x))))

    def infer(self, x, folder):
        np.save(folder / "x.npy", x)
        command = [PROGRAM, "infer", "case.onnx", "--input", "x.npy", "--output", "out", "--threads", "1"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode in (0, 2), self.name
        if done.returncode == 2:
            return done.stderr
        return [np.load(folder / "out" / f"{port.name}.npy") for port in self.model.graph.output]

    def matches(self, ours, expected):
        """`infer` gives the real numbers that quantized ones stand for, and float32 for a narrower float."""
        if self.uses("QuantizeLinear"):
            expected = (expected - self.inputs[2].astype(np.float32)) * self.inputs[1]
        elif self.uses("Cast", "CastLike"):
            ours = ours.astype(expected.dtype)
        return ours.shape == expected.shape and np.allclose(
            ours.astype(float), expected.astype(float), equal_nan=True, **self.tolerances
        )

    def tensors(self):
        """Every tensor of the case, as ONNX's own evaluator works it out."""
        feeds = {port.name: value for port, value in zip(self.model.graph.input, self.inputs)}
        return ReferenceEvaluator(self.model).run(None, feeds, intermediate=True)

    def computes(self, kind, place):
        """Whether such a node takes something there that depends on the first input's values."""
        computed = {self.model.graph.input[0].name}
        for node in self.nodes:
            if node.op_type not in ("Shape", "Size") and computed & set(node.input):
                computed |= set(node.output)
        return any(node.op_type == kind and node.input[place] in computed for node in self.nodes)


def as_array(value):
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return np.asarray(value) if isinstance(value, np.ndarray | np.generic) else None


def is_usable(case):
    plain = case.inputs and all(value is not None for value in case.inputs + case.outputs)
    return plain and case.x.dtype == np.float32 and all(node.op_type in CLAIMED for node in case.nodes)


def has_an_empty_tensor(case):
    return any(value is not None and np.size(value) == 0 for value in case.tensors().values())


def has_type(case, code):
    return int(code) in [port.type.tensor_type.elem_type for port in case.model.graph.output]


# Each refusal's words, and what must be so of the case for them to be true.
REASONS = {
    r"is empty|an empty tensor|free or empty axes": has_an_empty_tensor,
    r"\b0\b.*can't become|can't become .*\b0\b": has_an_empty_tensor,
    r"element type (\d+) is not supported": has_type,
    r"a cast of computed values to u?int": lambda case: "int" in str(case.outputs[0].dtype),
    r"(\w+) at node '[^']*' \(input (\d) must be constant": lambda case, kind, place: case.computes(kind, int(place)),
    r"input 1 must be one number": lambda case: case.inputs[1].size > 1,
    r"expects shape \[1\b": lambda case: case.x.shape[0] == 0,
    r"its input has no axes": lambda case: case.x.ndim == 0,
    r"(trans[AB]) is supported only for a matrix": lambda case, flag: case.has(flag) and case.x.ndim != 2,
    r"only its first output": lambda case: any(len(node.output) > 1 for node in case.nodes),
    r"only pictures of two dimensions": lambda case: case.x.ndim != 4,
    r"only \[batch, heads, tokens, depth\]": lambda case: case.x.ndim != 4,
    r"its fixed batch of (\d+)": lambda case, batch: case.x.shape[0] == int(batch),
    r"a cache of keys": lambda case: case.takes(4, 5, 6),
    r"a mask is": lambda case: case.takes(3) or case.has("is_causal"),
    r"a window is": lambda case: case.has("left_window_size", lambda size: size >= 0),
    r"heads that share their keys": lambda case: case.x.shape[1] > case.inputs[1].shape[1],
    r"(softcap|antialias) is not supported": Case.has,
    r"dilation is not": lambda case: case.has("dilations", lambda steps: max(steps) > 1),
    r"strides .* differ": lambda case: case.has("strides", lambda steps: len(set(steps)) > 1),
    r"\((\w+) '(\w+)' is not supported": lambda case, name, text: case.has(name, lambda value: value == text.encode()),
    r"in training mode": lambda case: case.has("training_mode") or case.inputs[2].item() is True,
    r"a scale for each channel": lambda case: case.inputs[1].size > 1,
    r"scales for blocks": lambda case: case.has("block_size"),
}


def fault_of(case, folder):
    """Returns "" for a match, None for a true refusal, or else what is wrong."""
    ours = case.run(folder / case.name)
    if isinstance(ours, str):
        given = [
            is_true(case, *found.groups()) for words, is_true in REASONS.items() if (found := re.search(words, ours))
        ]
        return None if given and all(given) else f"{case.name}: {ours}"
    matches = len(ours) == len(case.outputs) and all(map(case.matches, ours, case.outputs))
    return "" if matches else f"{case.name}: it differs"


@pytest.mark.slow
def test_each_case_matches_or_is_refused_for_its_true_reason(tmp_path):
    with warnings.catch_warnings(action="ignore"):
        cases = [case for case in map(Case, collect_testcases(None)) if is_usable(case)]
    with ThreadPoolExecutor(2) as pool:
        faults = list(pool.map(lambda case: fault_of(case, tmp_path), cases))
    print(f"{len(cases)} cases: {faults.count('')} match, and {faults.count(None)} are refused")
    assert "\n".join(fault for fault in faults if fault) == ""
    assert faults.count("") >= 490
