import json

import numpy as np
import pytest
import torch
from conftest import SMALL, infer, is_ready, posescope, real_crops, require, run_exported, slow
from PIL import Image
from transformers import VitPoseForPoseEstimation, VitPoseImageProcessor

torch.set_grad_enabled(False)


@pytest.fixture(scope="module")
def oracle(standin):
    return VitPoseForPoseEstimation.from_pretrained(standin).eval()


@pytest.fixture(scope="module")
def people(data):
    """Pictures with the boxes of their labelled people, sixteen or so in all."""
    labels = json.loads((data / "coco/keypoints.json").read_text())
    found = []
    for image in labels["images"]:
        boxes = [a["bbox"] for a in labels["annotations"] if a["image_id"] == image["id"] and a["num_keypoints"] >= 10]
        if boxes and sum(len(b) for _, b in found) < 16:
            found.append((data / "coco/images" / image["file_name"], boxes[:3]))
    return found


def run_on_boxes(model, backend, picture, boxes):
    """Keypoints [lanes, people, joints, 3]."""
    options = [f"--box={','.join(map(str, box))}" for box in boxes]
    lines = posescope("run", picture, "-m", model, "-b", backend, *options, "-o", "-").splitlines()[1:]
    return np.array([[person["keypoints"] for person in json.loads(line)["people"]] for line in lines])


def crop_pixels(expected, got, boxes, blazepose=False):
    """The distances of the joints that score above 0.3."""
    sizes = np.array([1.35 * max(w, h) if blazepose else 1.25 * max(h, w * 4 / 3) for _, _, w, h in boxes])
    distances = np.linalg.norm(expected[..., :2] - got[..., :2], axis=-1) * (256 / sizes[:, None])
    return distances[expected[..., 2] > 0.3]


@pytest.mark.parametrize("backend", ["cpu", slow("reference")])
def test_full_size_heatmaps_agree_with_pytorch(standin, oracle, backend, tmp_path):
    crop = real_crops(standin, tmp_path)[0]
    expected = oracle(torch.from_numpy(crop)).heatmaps.numpy()
    error = np.abs(infer(standin, crop, backend, tmp_path)["heatmaps"] - expected).max()
    print(f"largest error: {error:.1e}")
    assert error < 1e-3


@pytest.mark.parametrize("model", [*SMALL, slow("standin")], ids=lambda model: str(model).rsplit("/")[-1])
def test_the_onnx_export_agrees_with_pytorch(model, request, tmp_path):
    model = request.getfixturevalue("standin") if model == "standin" else model
    crop = real_crops(model, tmp_path)[0]
    network = VitPoseForPoseEstimation.from_pretrained(model, dtype=torch.float32).eval()
    expected = network(torch.from_numpy(crop), dataset_index=torch.tensor([0])).heatmaps.numpy()
    assert np.abs(run_exported(model, crop, tmp_path)["heatmaps"] - expected).max() < 1e-3


def test_joints_agree_with_transformers(standin, oracle, people):
    processor = VitPoseImageProcessor.from_pretrained(standin)
    distances = []
    for picture, boxes in people:
        outputs = oracle(**processor(Image.open(picture).convert("RGB"), boxes=[boxes], return_tensors="pt"))
        poses = processor.post_process_pose_estimation(outputs, boxes=[boxes])[0]
        expected = np.array([np.c_[pose["keypoints"], pose["scores"]] for pose in poses])
        distances.extend(crop_pixels(expected, run_on_boxes(standin, "cpu", picture, boxes)[0], boxes))
    print(f"{len(distances)} joints, 90th percentile {np.percentile(distances, 90):.3f} crop pixels")
    assert len(distances) > 30
    assert np.percentile(distances, 90) < 0.5


@pytest.mark.parametrize(
    ("model", "backend", "limits"),
    [
        ("blazepose", "ane-sim", {95: 1}),
        slow("standin", "ane-sim", {95: 1}),
        ("standin", "cpu-int8", {50: 0.5, 90: 4}),
        ("standin", "cpu-bf16", {90: 0.3}),
    ],
)
def test_drift_from_float32(standin, people, model, backend, limits):
    require(backend)
    distances = []
    for picture, boxes in people:
        exact, rough = run_on_boxes(standin if model == "standin" else model, f"cpu,{backend}", picture, boxes)
        assert np.isfinite(rough.astype(float)).all()
        distances.extend(crop_pixels(exact, rough, boxes, model == "blazepose"))
    drift = {share: round(float(np.percentile(distances, share)), 3) for share in limits}
    print(f"{len(distances)} joints, crop pixels by percentile: {drift}")
    assert all(drift[share] <= limit for share, limit in limits.items())


@pytest.mark.slow
@pytest.mark.parametrize(("backend", "verdicts"), [("cpu", {"pass"}), ("ane-sim", {"pass", "warn"})])
def test_validate_on_the_full_size(standin, backend, verdicts):
    report = json.loads(posescope("validate", "-m", standin, "-b", f"reference,{backend}", "--frames", 1, "--json"))
    print(report["verdict"], report["max_abs"])
    assert report["verdict"] in verdicts
    assert {f"backbone.encoder.layer.{i}" for i in range(12)} <= {layer["name"] for layer in report["layers"]}
    assert not any(layer["not_finite"] for layer in report["layers"])


def test_the_share_in_reduced_precision_is_that_of_the_linear_layers_and_attention(standin):
    require("cpu-int8")
    lane = json.loads(posescope("bench", "-m", standin, "-b", "cpu-int8", "--frames", 1, "--json"))["lanes"][0]
    # Multiplications for each of the 192 tokens. The decoder runs before its upsampling, as nine taps for each joint.
    linear, attention, patch, decoder = 12 * 12 * 768**2, 12 * 2 * 192 * 768, 16 * 16 * 3 * 768, 768 * 9 * 17
    assert lane["reduced_share"] == pytest.approx(
        (linear + is_ready("cpu-bf16") * attention) / (linear + attention + patch + decoder), abs=1e-3
    )
