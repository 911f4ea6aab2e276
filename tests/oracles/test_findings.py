"""What `validate` and `report` find in real networks, where the right answer is known."""

import json

import numpy as np
import onnx
import pytest
from conftest import posescope, require, slow
from onnx import helper, numpy_helper


def validate(model, *arguments, status=0):
    return json.loads(posescope("validate", "-m", model, "--frames", 1, "--json", *arguments, status=status))


def with_detour(source, tensor, power, target):
    """Scales a ReLU's result by 2 to this power and back, which float32 does exactly."""
    model = onnx.load(source)
    nodes = list(model.graph.node)
    place = next(i for i, node in enumerate(nodes) if tensor in node.output) + 1
    nodes[place - 1].output[0] = last = "healthy"
    detour = []
    for name, exponent in (("planted", power), ("partly_back", -power / 2), ("back", -power / 2)):
        model.graph.initializer.append(numpy_helper.from_array(np.float32(2.0**exponent), f"{name}_factor"))
        detour.append(helper.make_node("Mul", [last, f"{name}_factor"], [name]))
        last = tensor if name == "back" else f"{name}_relu"
        detour.append(helper.make_node("Relu", [name], [last]))
    graph = model.graph
    changed = helper.make_graph(
        nodes[:place] + detour + nodes[place:], "planted", graph.input, graph.output, graph.initializer
    )
    onnx.save(helper.make_model(changed, opset_imports=model.opset_import, ir_version=model.ir_version), target)
    return target


@pytest.mark.parametrize("tensor", ["relu_7.tmp_0", "relu_60.tmp_0", "relu_134.tmp_0"])
@pytest.mark.parametrize("power, cause, status", [(-24, "underflow", 0), (20, "overflow", 1)])
def test_a_planted_fault_is_named(tensor, power, cause, status, data, tmp_path):
    model = with_detour(data / "models/tinypose.onnx", tensor, power, tmp_path / "planted.onnx")
    report = validate(model, "-b", "cpu,ane-sim", "--warn", 10, status=status)
    assert (report["first_wrong_layer"], report["cause"]) == ("planted", cause)
    assert report["worst_layers"][0]["name"] == "planted"


@pytest.mark.parametrize(
    "name", ["models/tinypose.onnx", "models/rtmpose-t-standin.onnx", "brought/ultralight-simplepose.onnx"]
)
def test_a_healthy_network_gets_no_blame(name, data):
    report = validate(data / name, "-b", "cpu,ane-sim")
    assert report["verdict"] == "warn" and len(report["layers"]) > 50 and report["networks"]
    assert [network["first_wrong_layer"] for network in (report, *report["networks"]) if network["cause"]] == []


@pytest.mark.parametrize("original", ["yolo11n-pose-int8.onnx:precision=float", "yolo11n-pose-half.onnx"])
def test_the_scale_that_rounds_every_score_away_is_named(original, data):
    quantized = data / "brought/yolo11n-pose-int8.onnx"
    scale = next(t for t in onnx.load(quantized).graph.initializer if t.name == "output0_scale")
    report = validate(f"{data}/brought/{original},{quantized}", status=1)
    assert (report["first_wrong_layer"], report["cause"]) == ("output0", "quantization")
    assert f"its scale is {numpy_helper.to_array(scale):.3g}" in report["finding"]


@pytest.mark.parametrize(
    "name, own_file",
    [
        ("blazepose", False),
        slow("standin", False),
        ("models/tinypose.onnx", True),
        ("brought/yolo26n-pose-end2end.onnx", True),
        ("brought/ultralight-simplepose.onnx", False),  # ONNX Runtime opens this file, but can't run it.
    ],
)
def test_onnx_runtime_passes_validation(name, own_file, request):
    if "without ONNX Runtime" in posescope("backends"):
        pytest.skip("the build is without ONNX Runtime")
    model = request.getfixturevalue("data") / name if "/" in name else name
    report = validate(request.getfixturevalue(name) if name == "standin" else model, "-b", "reference,onnxruntime-cpu")
    print(report["max_abs"])
    assert report["verdict"] == "pass" and report["people"] > 0 and report["layers"]
    assert any("ONNX export" in note for note in report["notes"]) != own_file


def test_the_profile_counts_the_files_parameters(data):
    path = data / "brought/yolo11n-pose-half.onnx"
    graph = onnx.load(path).graph
    used = {name for node in graph.node if node.op_type == "Conv" for name in node.input[1:]}
    weights = sum(np.prod(tensor.dims) for tensor in graph.initializer if tensor.name in used)
    lane = json.loads(posescope("bench", "-m", path, "--frames", 1, "--layers", "--json"))["lanes"][0]
    # The anchors are constants too, and add 2%.
    assert weights <= lane["parameters"] <= 1.03 * weights


@pytest.mark.slow
def test_a_report_tells_noise_from_loss(data, tmp_path):
    model = data / "models/tinypose.onnx"
    labels = ["--labels", data / "coco/keypoints.json", "--labelled-boxes"]
    lanes = ["-m", f"{model},{model}:padding=4", "-b", "cpu,ane-sim"]
    posescope("report", data / "coco/images", *labels, *lanes, "-o", tmp_path / "r.md")
    lines = [line for line in (tmp_path / "r.md").read_text().splitlines() if "has an AP of" in line]
    assert [line.split(", ")[-1] for line in lines] == ["worse.", "worse.", "within the noise."]


def test_the_error_of_int8_is_called_rounding_and_no_layer_is_blamed(data):
    require("cpu-int8")
    report = validate(data / "models/tinypose.onnx", "-b", "cpu,cpu-int8")
    for network in [report, *report["networks"]]:
        assert network["first_wrong_layer"] is None and "not rounding" not in (network["finding"] or "")
    assert "in reduced precision" in report["finding"]


def test_int8_is_within_the_noise_of_yolo_on_a_clip(data, tmp_path):
    require("cpu-int8")
    lanes = ["-m", data / "brought/yolo26n-pose-end2end.onnx", "-b", "cpu,cpu-int8"]
    report = json.loads(
        posescope("report", data / "squats.mp4", "--frames", 12, *lanes, "-o", tmp_path / "r.md", "--json")
    )
    first, second = (lane["clip"] for lane in report["lanes"])
    assert second["frames_apart"] == 0 and 0 < second["distance_px"] < max(first["jitter_px"], 1)
