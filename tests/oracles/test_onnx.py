"""Whole networks against ONNX Runtime, rtmlib, Ultralytics and coremltools."""

import json
import os

import cv2
import mil
import numpy as np
import onnx
import onnxruntime
import pytest
import rtmlib
import torch
from conftest import ROOT, infer, posescope, run_exported, slow
from test_coreml import checked
from tinypose import TinyPose, crop_pixels

REAL = ["tinypose", "rtmpose-t-standin", "yolox-nano", "rtmdet-nano", "yolo11"]
TINY = sorted((ROOT / "tests/data/networks").glob("*.onnx"))
RTMDET_CUT = ["y.24", "onnx::ReduceMax_1403"]


@pytest.fixture(scope="module")
def picture(tmp_path_factory):
    path = tmp_path_factory.mktemp("picture") / "frame.png"
    video = cv2.VideoCapture(str(ROOT / "build/release/data/demo.mp4"))
    video.set(cv2.CAP_PROP_POS_FRAMES, 100)
    cv2.imwrite(str(path), video.read()[1])
    return path


@pytest.fixture(scope="module")
def yolo(tmp_path_factory, picture):
    """YOLO11n-pose with random weights. Left as made, they give nearly the same output for any picture, so the batch
    norms are fitted to one, and the scores are shifted until a few anchors pass."""
    folder = tmp_path_factory.mktemp("yolo")
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(folder), YOLO_VERBOSE="false")
    from ultralytics import YOLO
    from ultralytics.data.augment import LetterBox

    torch.manual_seed(0)
    model = YOLO("yolo11n-pose.yaml")
    network = model.model
    x = torch.from_numpy(LetterBox(640)(image=cv2.imread(str(picture)))[..., ::-1].copy()).permute(2, 0, 1)[None] / 255
    with torch.no_grad():
        for layer in network.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = 1
                layer.weight.fill_(0.3)
        network.train()(x)
        for branch in network.model[-1].cv3:
            branch[-1].bias.zero_()
            branch[-1].weight *= 10
        logits = network.eval()(x)[0][0, 4:-51].amax(0).double().logit().sort(descending=True).values
        for branch in network.model[-1].cv3:
            branch[-1].bias += -1.0986 - logits[30:32].mean()  # the logit of 0.25
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return folder / model.export(format="onnx", simplify=False)


@pytest.fixture
def model(request):
    if request.param == "yolo11":
        return request.getfixturevalue("yolo")
    return request.param if request.param in TINY else request.getfixturevalue("data") / f"models/{request.param}.onnx"


def real_input(model, picture):
    """The woman of the demo clip, scaled as the network wants."""
    declared = onnx.load(model).graph.input[0].type.tensor_type.shape.dim[2:]
    height, width = (
        [axis.dim_value for axis in declared] if declared[0].dim_value else (64, 32) if model in TINY else (320, 320)
    )
    pixels = cv2.resize(cv2.imread(str(picture))[480:980, 830:1205], (width, height)).transpose(2, 0, 1)[None]
    mean, deviation = (0, 1) if "yolox" in model.name else (0, 255) if "yolo" in model.name else (115, 58)
    return (pixels.astype(np.float32) - mean) / deviation, f"{model}:size={width}x{height}"


def onnx_runtime(model, x):
    network = onnx.load(model)
    if cut := {"rtmdet-nano": RTMDET_CUT, "deployed": ["decoded_boxes", "decoded_scores"]}.get(model.stem):
        del network.graph.output[:]
        network.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, cut))
    session = onnxruntime.InferenceSession(network.SerializeToString())
    return dict(
        zip((output.name for output in session.get_outputs()), session.run(None, {session.get_inputs()[0].name: x}))
    )


def error(got, expected):
    assert got.shape == expected.shape
    return np.abs(got - expected).max() / max(1, np.abs(expected).max())


@pytest.mark.parametrize("model", REAL, indirect=True)
@pytest.mark.parametrize("backend", ["cpu", slow("reference")])
def test_outputs_match_onnx_runtime(model, backend, picture, tmp_path):
    x = real_input(model, picture)[0]
    expected, got = onnx_runtime(model, x), infer(model, x, backend, tmp_path)
    assert got.keys() == expected.keys()
    errors = [error(got[key], expected[key]) for key in got]
    print(model.name, backend, errors)
    assert max(errors) < 1e-3
    assert max(map(error, onnx_runtime(model, x[..., ::-1].copy()).values(), expected.values())) > 5e-3, (
        "it must see the picture"
    )


@pytest.mark.parametrize("model", REAL + TINY, indirect=True, ids=lambda model: getattr(model, "name", model))
def test_the_export_equals_the_original(model, picture, tmp_path):
    x, name = real_input(model, picture)
    expected, got = onnx_runtime(model, x), run_exported(name, x, tmp_path)
    assert got.keys() == expected.keys()
    assert max(error(got[key], expected[key]) for key in got) < 1e-3


def test_infer_takes_a_free_size_from_its_input(tmp_path):
    model, x = ROOT / "tests/data/networks/deployed.onnx", np.random.default_rng(0).random((1, 3, 96, 160), np.float32)
    got = infer(model, x, "cpu", tmp_path)
    assert max(error(got[key], expected) for key, expected in onnx_runtime(model, x).items()) < 1e-5


def meaningful(output):
    """As in `validate`, YOLOX's boxes and classes count as much as their anchor's objectness."""
    return np.where(np.arange(85) == 4, output, output * output[..., 4:5]) if output.shape[-1] == 85 else output


@pytest.mark.parametrize("model", REAL + TINY, indirect=True, ids=lambda model: getattr(model, "name", model))
def test_packages(model, picture, tmp_path):
    x, name = real_input(model, picture)
    posescope("export", name, "-o", tmp_path / "m.mlpackage")
    function, expected = checked(tmp_path / "m.mlpackage"), onnx_runtime(model, x)
    most_axes = 5 if model.stem == "transformer" else 4  # its attention stays as the exporter laid it out
    for op in function.operations:
        assert op.op_type != "gather" and op.outputs[0].rank <= most_axes, (
            f"the Neural Engine is not known to take {op.name}"
        )
    for half, limit in ((False, 0.05), (True, 0.1)):
        got = mil.evaluate(function, x, half).values()
        errors = list(map(error, map(meaningful, got), map(meaningful, expected.values())))
        print(model.name, f"float{16 if half else 32}", errors)
        assert len(errors) == len(expected) and max(errors) < limit


@pytest.mark.slow
@pytest.mark.parametrize("model", REAL, indirect=True)
def test_the_simulator_does_not_fail_validation(model):
    report = json.loads(posescope("validate", "demo", "-m", model, "-b", "cpu,ane-sim", "--json"))
    print(model.name, report["verdict"], report["max_abs"])
    assert report["verdict"] != "fail" and report["crops"] >= 5


def people(*arguments):
    return [json.loads(line)["people"] for line in posescope("run", *arguments, "-o", "-").splitlines()[1:]]


def labelled_pictures(data):
    labels = json.loads((data / "coco/keypoints.json").read_text())
    for image in labels["images"]:
        boxes = [a["bbox"] for a in labels["annotations"] if a["image_id"] == image["id"] and a["num_keypoints"] > 8]
        if boxes:
            yield data / "coco/images" / image["file_name"], boxes


def test_simcc_keypoints_match_rtmlib(data):
    model = data / "models/rtmpose-t-standin.onnx"
    oracle, distances = rtmlib.RTMPose(str(model)), []
    for path, boxes in labelled_pictures(data):
        ours = people(path, "-m", model, *(f"--box={','.join(map(str, box))}" for box in boxes))[0]
        corners = [[x, y, x + width, y + height] for x, y, width, height in boxes]
        for person, joints, box in zip(
            ours, oracle(cv2.imread(str(path))[..., ::-1].copy(), corners)[0], corners, strict=True
        ):
            distances += list(np.linalg.norm(np.array(person["keypoints"])[:, :2] - joints, axis=1) * crop_pixels(box))
    print(len(distances), np.percentile(distances, [50, 90]))
    assert len(distances) > 400 and np.percentile(distances, 90) < 1


def test_heatmap_keypoints_match_rtmlib(data):
    model = data / "models/tinypose.onnx"
    oracle, distances = TinyPose(model), []
    for path, boxes in labelled_pictures(data):
        ours = people(path, "-m", model, *(f"--box={','.join(map(str, box))}" for box in boxes))[0]
        corners = np.array([[x, y, x + width, y + height] for x, y, width, height in boxes])
        for person, box in zip(ours, corners, strict=True):
            joints, scores = oracle(cv2.imread(str(path)), box)
            apart = np.linalg.norm(np.array(person["keypoints"])[:, :2] - joints, axis=1) * crop_pixels(box)
            distances += list(apart[scores > 0.3])
    print(len(distances), np.percentile(distances, [50, 90]))
    assert len(distances) > 400 and np.percentile(distances, 90) < 1


@pytest.mark.parametrize("name, size", [("yolox-nano", 416), ("rtmdet-nano", 320)])
def test_a_detectors_people_match_rtmlib(name, size, data, tmp_path):
    """On pictures too small for tiles, since rtmlib has none.

    Each person is judged by their median joint, since an unsure joint can jump when its box moves by a hair. SimCC has
    bins of half a crop pixel, and with the same box a joint falls in the same bin. So the typical person must agree
    exactly. A box that is rounded differently moves a joint by a bin or two, so nobody may be four bins away or be
    missing. The last line shows that a detector fed the wrong colours fails both limits."""
    model, detector = data / "models/rtmpose-t-standin.onnx", data / f"models/{name}.onnx"
    kind = rtmlib.YOLOX if name == "yolox-nano" else rtmlib.RTMDet
    find, pose = kind(str(detector), (size, size), score_thr=0.6), rtmlib.RTMPose(str(model))
    if kind is rtmlib.YOLOX:
        find.det_mode = "multiclass"
    for path, _ in labelled_pictures(data):
        image = cv2.imread(str(path))
        cv2.imwrite(
            str(tmp_path / f"{path.stem}.png"), cv2.resize(image, None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)
        )
    wanted = []
    for picture, path in enumerate(sorted(tmp_path.iterdir())):
        image = cv2.imread(str(path))
        found = find(image)
        for box in found[0][found[1] == 0] if kind is rtmlib.YOLOX else found:
            joints, scores = pose(image[..., ::-1].copy(), [box])
            if np.sort(scores[0])[-5:].mean() >= 0.6:
                wanted.append((picture, joints[0], crop_pixels(box)))

    def typical_and_worst(detector):
        ours, distances = people(tmp_path, "-m", model, "--detector", detector), []
        for picture, joints, scale in wanted:
            apart = [np.linalg.norm(np.array(person["keypoints"])[:, :2] - joints, axis=1) for person in ours[picture]]
            distances.append(scale * min(map(np.median, apart), default=np.inf))
        return np.array([np.median(distances), max(distances)])

    limits, right, wrong = [0.1, 2], typical_and_worst(detector), typical_and_worst(f"{detector}:order=rgb")
    print(len(wanted), right, wrong)
    assert len(wanted) >= 10 and (right < limits).all()
    assert (wrong > limits).all()


def test_yolo_keypoints_match_ultralytics(yolo, picture):
    from ultralytics import YOLO

    theirs = YOLO(yolo, task="pose").predict(str(picture), agnostic_nms=True)[0]
    ours = people(picture, "-m", yolo)[0]
    distances = []
    for person in ours:
        twins = theirs.keypoints.xy[(theirs.boxes.conf - person["score"]).abs() < 1e-3].numpy()  # scores can tie at 1
        joints = np.clip(np.array(person["keypoints"])[:, :2], 0, theirs.orig_shape[::-1])
        distances += list(min(np.linalg.norm(joints - twins, axis=2), key=sum) * 640 / theirs.orig_shape[1])
    print(len(ours), len(theirs), np.percentile(distances, [50, 90]))
    assert len(theirs) >= len(ours) >= max(3, 0.8 * len(theirs)) and np.percentile(distances, 90) < 1
