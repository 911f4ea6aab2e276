import json

import cv2
import numpy as np
import pytest
import rtmlib
import score
from conftest import ROOT, posescope
from movement.io import load_poses
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from tinypose import TinyPose

# A tenth of a second under a wrong id is a flicker, as in the middle of the demo's flip. Any more is a broken track.
MOST_STRAY_POSES = 3


@pytest.fixture(scope="module")
def by_mediapipe(data, mediapipe, tmp_path_factory):
    """The scores of the same network in its makers' own pipeline, on the pictures and on the yoga clip."""
    path = tmp_path_factory.mktemp("mediapipe") / "r.jsonl"

    def frames_of(source):
        mediapipe(ROOT / "tests/benchmarks/run_mediapipe.py", data / source, path)
        return score.read(path)

    on_pictures = score.coco(frames_of("coco/images"), data / "coco/keypoints.json")
    return on_pictures | score.joints(frames_of("yoga.mp4"), data / "yoga.joints.json")


def is_as_steady(ours, theirs):
    """Two filters never shake exactly alike. A twentieth more is 0.03 pixels, which nobody can see."""
    return ours["shake"] <= 1.05 * theirs["shake"]


def test_coco_pictures_and_their_export(data, by_mediapipe, tmp_path):
    """MediaPipe finds one person a picture. A search for everybody must beat that by more than the pictures' noise."""
    posescope("run", data / "coco/images", "-o", tmp_path / "r.jsonl", "-o", tmp_path / "r.json")
    scores = score.coco(score.read(tmp_path / "r.jsonl"), data / "coco/keypoints.json")
    lane = json.loads(posescope("eval", data / "coco/images", "--labels", data / "coco/keypoints.json", "--json"))[
        "lanes"
    ][0]
    assert lane["ap"] == pytest.approx(scores["ap"], abs=1e-3)
    assert lane["ap_interval"][0] > by_mediapipe["ap"] and scores["ghosts"] <= 3, scores

    truth = COCO(data / "coco/keypoints.json")
    truth.dataset.setdefault("info", {})
    run = COCOeval(truth, truth.loadRes(str(tmp_path / "r.json")), "keypoints")
    run.evaluate(), run.accumulate(), run.summarize()
    print(scores)
    assert run.stats[0] == pytest.approx(scores["ap"], abs=1e-3)


def test_demo_clip(data, tmp_path):
    posescope("run", "demo", "-o", tmp_path / "r.jsonl")
    scores = score.people(score.read(tmp_path / "r.jsonl"), data / "demo.people.json")
    print(scores)
    assert scores["found"] >= 0.93 and scores["ghosts_per_frame"] <= 0.02
    assert scores["stray_poses"] <= MOST_STRAY_POSES and scores["leg_swaps"] == 0


def test_yoga_clip(data, by_mediapipe, tmp_path):
    posescope("run", data / "yoga.mp4", "-o", tmp_path / "r.jsonl")
    scores = score.joints(score.read(tmp_path / "r.jsonl"), data / "yoga.joints.json")
    print(scores)
    assert scores["found"] == 1 and scores["ids"] == 1
    assert scores["error"] <= by_mediapipe["error"] and is_as_steady(scores, by_mediapipe)


def with_tinypose(data, source, folder, detector="yolox-nano", settings=""):
    models = ["-m", data / f"models/tinypose.onnx{settings}", "--detector", data / f"models/{detector}.onnx"]
    posescope("run", source, *models, "-o", folder / "r.jsonl")
    return score.read(folder / "r.jsonl")


@pytest.mark.parametrize("detector, ghosts", [("yolox-nano", 2), ("rtmdet-nano", 5)])
def test_coco_pictures_with_a_person_detector(detector, ghosts, data, tmp_path):
    scores = score.coco(with_tinypose(data, data / "coco/images", tmp_path, detector), data / "coco/keypoints.json")
    print(scores)
    assert scores["ap"] >= 0.53 and scores["ghosts"] <= ghosts


def test_demo_clip_with_a_person_detector(data, tmp_path):
    scores = score.people(with_tinypose(data, "demo", tmp_path), data / "demo.people.json")
    print(scores)
    assert scores["found"] >= 0.93 and scores["ghosts_per_frame"] <= 0.02 and scores["stray_poses"] <= MOST_STRAY_POSES


def rtmlibs_yoga_frames(data):
    """The same two networks, with a fresh detection on every frame and no smoothing."""
    find = rtmlib.YOLOX(str(data / "models/yolox-nano.onnx"), (416, 416), score_thr=0.5)
    find.det_mode = "multiclass"
    pose, video, frames = TinyPose(data / "models/tinypose.onnx"), cv2.VideoCapture(str(data / "yoga.mp4")), []
    while (image := video.read()[1]) is not None:
        boxes, classes = find(image)
        person = {"id": 1, "score": 1, "xy": pose(image, boxes[classes == 0][0])[0]}
        frames.append({"frame": len(frames), "people": [person]})
    return frames


def test_yoga_clip_with_a_person_detector(data, by_mediapipe, tmp_path):
    """Most of the error is the network's own, so the limit is on what tracking and smoothing add to rtmlib's error.
    They may add a twentieth, about a fifth of a pixel, for the filter's lag. The last line shows that the mildest
    mistake in decoding, the wrong grid of heatmap cells, adds more."""
    labels = data / "yoga.joints.json"
    theirs = score.joints(rtmlibs_yoga_frames(data), labels)
    ours = score.joints(with_tinypose(data, data / "yoga.mp4", tmp_path), labels)
    wrong = score.joints(with_tinypose(data, data / "yoga.mp4", tmp_path, settings=":grid=udp"), labels)
    print(ours, theirs, wrong)
    assert ours["found"] == theirs["found"] == 1 and is_as_steady(ours, by_mediapipe) and ours["ids"] == 1
    assert ours["error"] <= 1.05 * theirs["error"]
    assert wrong["error"] > 1.05 * theirs["error"]


def test_one_person_close_up_stays_one(data):
    frames = posescope("run", data / "squats.mp4", "-o", "-").splitlines()[1:]
    assert [[person["id"] for person in json.loads(line)["people"]] for line in frames] == [[1]] * 65


def test_movement_loads_the_deeplabcut_export(tmp_path):
    posescope(
        "run",
        "demo",
        "--frames",
        80,
        "-o",
        tmp_path / "r.jsonl",
        "-o",
        tmp_path / "r.csv",
        "--format",
        "jsonl,deeplabcut",
    )
    header, *frames = map(json.loads, (tmp_path / "r.jsonl").read_text().splitlines())
    position = load_poses.from_dlc_file(tmp_path / "r.csv", fps=30).position
    assert position.keypoints.values.tolist() == header["lanes"][0]["joints"]
    assert position.shape == (80, 2, 33, 2)
    expected = np.full(position.shape, np.nan)
    for frame in frames:
        for person in frame["people"]:
            expected[frame["frame"], :, :, person["id"] - 1] = np.array(person["keypoints"])[:, :2].T
    assert np.isnan(expected[0, ..., 1]).all(), "she has not come in yet"
    np.testing.assert_allclose(position.values, expected, atol=2e-3)
