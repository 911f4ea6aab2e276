"""What OpenMMLab publishes: the file behind `yolox-nano`, MMDeploy's settings, and scores of RTMW's size."""

import json
import shutil
import subprocess
import zipfile

import cv2
import mil
import numpy as np
import onnx
import pytest
import rtmlib
from conftest import PROGRAM, infer, posescope
from onnx import helper, numpy_helper
from test_coreml import checked
from test_onnx import error, labelled_pictures, people

YOLOX = "yolox_nano_8xb8-300e_humanart-40f6f0d0"


@pytest.fixture
def cached_yolox(data, tmp_path, monkeypatch):
    """The real network in a zip, where a download would leave it."""
    repository, commit = tmp_path / "hub/models--Tau-J--RTMPose", "c" * 40
    folder = repository / "snapshots" / commit / "rtmposev1/onnx_sdk"
    folder.mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    with zipfile.ZipFile(folder / f"{YOLOX}.zip", "w") as archive:
        archive.write(data / f"brought/{YOLOX}.onnx", f"20230928/yolox_onnx/{YOLOX}/end2end.onnx")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return data / f"brought/{YOLOX}.onnx"


def test_yolox_nano_by_name_finds_labelled_people(cached_yolox, data):
    options = ["--labels", data / "coco/keypoints.json", "-m", data / "models/tinypose.onnx", "--json"]
    (lane,) = json.loads(posescope("eval", data / "coco/images", *options, "--detector", "yolox-nano"))["lanes"]
    print(lane)
    assert lane["ap"] > 0.5, "the built-in detector stays well under that"


def test_yolox_nanos_network_and_package_give_rtmlibs_boxes(cached_yolox, data, tmp_path):
    oracle = rtmlib.YOLOX(str(cached_yolox), (416, 416))
    padded = oracle.preprocess(cv2.imread(str(next(labelled_pictures(data))[0])))[0]
    x = padded.transpose(2, 0, 1)[None].astype(np.float32)
    found = oracle.session.run(["dets"], {"input": x})[0][0]
    found = found[found[:, 4] > 0.5]
    posescope("export", "yolox-nano", "-o", tmp_path / "m.mlpackage")
    function = checked(tmp_path / "m.mlpackage")
    assert max(op.outputs[0].rank for op in function.operations) <= 4 and len(found) > 0
    for outputs, limit in ((infer("yolox-nano", x, "cpu", tmp_path), 1e-3), (mil.evaluate(function, x, True), 0.1)):
        boxes, scores = sorted((output[0] for output in outputs.values()), key=np.size)
        for row in found:
            anchor = np.abs(boxes - row[:4]).sum(1).argmin()
            assert error(boxes[anchor], row[:4]) < limit and abs(scores[anchor, 0] - row[4]) < limit


def test_mmdeploys_settings_are_read(data, tmp_path):
    """They state what is otherwise assumed. So nothing is assumed any more, and the poses stay the same."""
    networks = {"rtmpose-m": data / "models/rtmpose-t-standin.onnx", "rtmdet-nano": data / "models/rtmdet-nano.onnx"}
    for name, network in networks.items():
        shutil.copytree(data / "brought/mmdeploy" / name, tmp_path / name)
        shutil.copy(network, tmp_path / name / "end2end.onnx")
    zipped = shutil.make_archive(tmp_path / "detector", "zip", tmp_path, "rtmdet-nano")

    def run(model, detector):
        command = [PROGRAM, "run", "demo", "--frames", "2", "-m", model, "--detector", detector, "-o", "-"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        return "assumed" in done.stderr, [json.loads(line)["people"] for line in done.stdout.splitlines()[1:]]

    assumed, expected = run(*networks.values())
    assert assumed and all(expected)
    assert run(tmp_path / "rtmpose-m", zipped) == (False, expected)
    pipeline = tmp_path / "rtmpose-m/pipeline.json"
    pipeline.write_text(pipeline.read_text().replace('"to_rgb": true', '"to_rgb": false'))
    assert run(tmp_path / "rtmpose-m", zipped)[1] != expected


def scaled(source, factor, target):
    model = onnx.load(source)
    for output in model.graph.output:
        last = next(node for node in model.graph.node if output.name in node.output)
        last.output[0] += ".unit"
        model.graph.node.append(helper.make_node("Mul", [last.output[0], "factor"], [output.name]))
    model.graph.initializer.append(numpy_helper.from_array(np.float32(factor), "factor"))
    onnx.save(model, target)
    return target


@pytest.mark.parametrize("name, factor", [("rtmpose-t-standin", 10), ("tinypose", 255)])
def test_scores_mean_the_same_whatever_the_peak(name, factor, data, tmp_path):
    """RTMW's 384×288 files were trained towards peaks of 10, and MSPN's and RSN's heatmaps towards 255."""
    unit, large = data / f"models/{name}.onnx", scaled(data / f"models/{name}.onnx", factor, tmp_path / "large.onnx")

    def scores(model):
        (frame,) = people("demo", "--frames", 1, "-m", model, "--box", "590,80,130,370", "--box", "100,60,130,370")
        return np.array([person["keypoints"] for person in frame])[..., 2]

    expected = np.minimum(scores(unit), 1)
    assert np.abs(scores(f"{large}:peak={factor}") - expected).max() < 1e-3
    measured = scores(large)
    print(name, np.median(measured / expected), expected.mean(1))
    assert measured.max() <= 1 and np.abs(measured - expected).max() < 0.2
    assert measured[0].mean() > 0.5 and measured[1].mean() < 0.3, "the man, and the sky"
