"""`eval` against pycocotools, which scores what `run` finds in the same pictures."""

import copy
import json
import os
import subprocess
import sys
from graphlib import TopologicalSorter

import make_labels
import numpy as np
import onnx
import pytest
from conftest import posescope, slow
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def tinypose(data):
    return ["-m", data / "models/tinypose.onnx", "--detector", data / "models/yolox-nano.onnx"]


def compare(data, options, results):
    report = json.loads(
        posescope("eval", data / "coco/images", "--labels", data / "coco/keypoints.json", "--json", *options)
    )
    theirs = scored_by_pycocotools(data / "coco/keypoints.json", results)
    ours = [report["lanes"][0][key] for key in ("ap", "ap50", "ap75", "ar")]
    print(ours, theirs)
    np.testing.assert_allclose(ours, theirs, atol=0.002)
    labels = json.loads((data / "coco/keypoints.json").read_text())["annotations"]
    assert any(label["iscrowd"] for label in labels) and any(not label["num_keypoints"] for label in labels)
    assert report["people"] == sum(label["num_keypoints"] > 0 and not label["iscrowd"] for label in labels)
    assert report["people"] + report["ignored"] == len(labels) and ours[0] > 0.2


@pytest.mark.parametrize("model", [slow("blazepose"), "tinypose"])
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


def scored_by_pycocotools(labels, results):
    truth = COCO(labels)
    truth.dataset.setdefault("info", {})
    run = COCOeval(truth, truth.loadRes(results), "keypoints")
    run.evaluate(), run.accumulate(), run.summarize()
    return run.stats[[0, 1, 2, 5]]


def test_a_one_stage_model_is_scored_by_the_usual_protocol(data, tmp_path):
    """Ultralytics finds the poses, down to the score that its validation uses."""
    os.environ.update(
        YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(tmp_path), YOLO_VERBOSE="false"
    )
    from ultralytics import YOLO

    network = in_float32(onnx.load(data / "brought/yolo11n-pose-half.onnx"))
    onnx.save(network, tmp_path / "yolo.onnx")
    theirs, results = YOLO(tmp_path / "yolo.onnx", task="pose"), []
    for image in json.loads((data / "coco/keypoints.json").read_text())["images"]:
        found = theirs.predict(str(data / "coco/images" / image["file_name"]), conf=0.001)[0]
        for joints, score in zip(found.keypoints.data.tolist(), found.boxes.conf.tolist(), strict=True):
            results.append(
                {"image_id": image["id"], "category_id": 1, "score": score, "keypoints": np.ravel(joints).tolist()}
            )
    compare(data, ["-m", tmp_path / "yolo.onnx"], results)


def in_float32(model):
    """A half-precision export with float32 weights, and with its nodes in order."""
    graph = model.graph
    for tensor in [*graph.initializer, *(a.t for node in graph.node for a in node.attribute)]:
        if tensor.data_type == onnx.TensorProto.FLOAT16:
            tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor).astype("f4"), tensor.name))
    for attribute in (a for node in graph.node if node.op_type == "Cast" for a in node.attribute):
        attribute.i = onnx.TensorProto.FLOAT if attribute.i == onnx.TensorProto.FLOAT16 else attribute.i
    del graph.value_info[:]
    makers = {name: place for place, node in enumerate(graph.node) for name in node.output}
    needs = {place: [makers[name] for name in node.input if name in makers] for place, node in enumerate(graph.node)}
    nodes = [copy.deepcopy(graph.node[place]) for place in TopologicalSorter(needs).static_order()]
    del graph.node[:]
    graph.node.extend(nodes)
    return model


@pytest.mark.slow
def test_labels_as_tools_export_them(data, tmp_path):
    subprocess.run(
        [sys.executable, make_labels.__file__, data / "coco/images", data / "coco/keypoints.json", tmp_path], check=True
    )

    def ap(labels, pictures="images"):
        report = json.loads(
            posescope("eval", tmp_path / pictures, "--labels", tmp_path / labels, "--json", *tinypose(data))
        )
        assert not report["missed"], labels
        return report["lanes"][0]["ap"]

    posescope("run", tmp_path / "images", *tinypose(data), "-o", tmp_path / "results.json")
    plain = scored_by_pycocotools(tmp_path / "plain.json", str(tmp_path / "results.json"))[0]
    for name in make_labels.SHAPES.keys() - {"exif", "no_area"}:
        assert ap(f"{name}.json") == pytest.approx(plain, abs=1e-4), name
    assert ap("labels") == ap("no_area.json")

    # The turned pictures were saved again, which moves their poses.
    posescope("run", tmp_path / "exif", *tinypose(data), "-o", tmp_path / "turned.json")
    turned = scored_by_pycocotools(tmp_path / "plain.json", str(tmp_path / "turned.json"))[0]
    assert ap("exif.json", "exif") == pytest.approx(turned, abs=1e-4)


@pytest.mark.parametrize("model", ["blazepose", slow("standin"), "tinypose"])
def test_openvino_passes_validation(model, request):
    if "--openvino" in posescope("backends"):
        pytest.skip("the build is without OpenVINO")
    if model != "blazepose":
        tiny = model == "tinypose"
        model = request.getfixturevalue("data") / "models/tinypose.onnx" if tiny else request.getfixturevalue(model)
    report = json.loads(posescope("validate", "-m", model, "-b", "reference,openvino-cpu", "--frames", 1, "--json"))
    print(report["max_abs"])
    assert report["verdict"] == "pass" and report["people"] > 0 and report["layers"]


def test_the_interval_is_that_of_resampling_in_pycocotools(data, tmp_path):
    labels, images, model = data / "coco/keypoints.json", data / "coco/images", tinypose(data)
    posescope("run", images, *model, "-o", tmp_path / "r.json")
    truth = COCO(labels)
    truth.dataset.setdefault("info", {})
    run = COCOeval(truth, truth.loadRes(str(tmp_path / "r.json")), "keypoints")
    run.params.areaRng, run.params.areaRngLbl = run.params.areaRng[:1], ["all"]
    run.evaluate()
    pictures, random, aps = run.evalImgs, np.random.default_rng(0), []
    for _ in range(2000):
        run.evalImgs = [pictures[i] for i in random.integers(len(pictures), size=len(pictures))]
        run.accumulate()
        aps.append(run.eval["precision"].mean())
    ours = json.loads(posescope("eval", images, "--labels", labels, *model, "--json"))["lanes"][0]["ap_interval"]
    print(ours, np.percentile(aps, [2.5, 97.5]))
    # The standard error of either end is 0.13 of the APs' deviation with 400 draws, and 0.06 with 2,000.
    np.testing.assert_allclose(ours, np.percentile(aps, [2.5, 97.5]), atol=0.45 * np.std(aps))
