"""`eval` against pycocotools, which scores what `run` finds in the same pictures."""

import json

import numpy as np
import pytest
from conftest import posescope
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def tinypose(data):
    return ["-m", data / "models/tinypose.onnx", "--detector", data / "models/yolox-nano.onnx"]


def compare(data, options, results):
    report = json.loads(
        posescope("eval", data / "coco/images", "--labels", data / "coco/keypoints.json", "--json", *options)
    )
    truth = COCO(data / "coco/keypoints.json")
    truth.dataset.setdefault("info", {})
    run = COCOeval(truth, truth.loadRes(results), "keypoints")
    run.evaluate(), run.accumulate(), run.summarize()
    ours = [report["lanes"][0][key] for key in ("ap", "ap50", "ap75", "ar")]
    print(ours, run.stats[[0, 1, 2, 5]])
    np.testing.assert_allclose(ours, run.stats[[0, 1, 2, 5]], atol=0.002)
    labels = truth.dataset["annotations"]
    assert any(label["iscrowd"] for label in labels) and any(not label["num_keypoints"] for label in labels)
    assert report["people"] == sum(label["num_keypoints"] > 0 and not label["iscrowd"] for label in labels)
    assert report["people"] + report["ignored"] == len(labels) and ours[0] > 0.2


@pytest.mark.parametrize("model", ["blazepose", "tinypose"])
def test_with_each_lanes_search(model, data, tmp_path):
    options = tinypose(data) if model == "tinypose" else []
    posescope("run", data / "coco/images", *options, "-o", tmp_path / "r.json")
    compare(data, options, str(tmp_path / "r.json"))


def test_with_labelled_boxes(data, tmp_path):
    labels, model, results = json.loads((data / "coco/keypoints.json").read_text()), tinypose(data)[:2], []
    for image in labels["images"]:
        boxes = [a["bbox"] for a in labels["annotations"] if a["image_id"] == image["id"] and a["num_keypoints"]]
        if options := [f"--box={','.join(map(str, box))}" for box in boxes]:
            posescope("run", data / "coco/images" / image["file_name"], *model, *options, "-o", tmp_path / "r.json")
            results += json.loads((tmp_path / "r.json").read_text())
    compare(data, [*model, "--labelled-boxes"], results)


@pytest.mark.parametrize("model", ["blazepose", "standin", "tinypose"])
def test_openvino_passes_validation(model, request):
    if "--openvino" in posescope("backends"):
        pytest.skip("the build is without OpenVINO")
    if model != "blazepose":
        tiny = model == "tinypose"
        model = request.getfixturevalue("data") / "models/tinypose.onnx" if tiny else request.getfixturevalue(model)
    report = json.loads(posescope("validate", "-m", model, "-b", "reference,openvino-cpu", "--frames", 1, "--json"))
    print(report["max_abs"])
    assert report["verdict"] == "pass" and report["people"] > 0 and report["layers"]
