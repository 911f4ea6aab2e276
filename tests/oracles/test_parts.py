import csv
import json

import cv2
import numpy as np
import pytest
from conftest import ROOT, posescope, slow

HERE = ROOT / "tests/oracles"


def people_in(path):
    """The first of each frame."""
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    return [(line["people"] or [{}])[0] for line in lines if "people" in line]


def part(person, name):
    return person.get("hands", {}).get(name) if name in ("left", "right") else person.get(name)


def against(theirs, ours, names, axes):
    """The share of theirs that we have, and the median distance of the points."""
    pairs = [(part(a, name), part(b, name)) for a, b in zip(theirs, ours, strict=True) for name in names]
    wanted = [(a, b) for a, b in pairs if a]
    gaps = [np.linalg.norm((np.array(a) - b)[:, axes], axis=1) for a, b in wanted if b]
    print(f"{names}: {len(gaps)} of {len(wanted)}, median {np.median(gaps):.3f}")
    return len(gaps) / len(wanted), np.median(gaps)


def on_one_hand(a, b):
    if not (a and b):
        return False
    pair = np.array([a, b])[..., :2]
    return np.linalg.norm(pair[0] - pair[1], axis=1).mean() < 0.15 * np.ptp(pair, axis=1).max()


def is_doubled(person):
    return on_one_hand(part(person, "left"), part(person, "right"))


def with_our_sides(theirs, ours):
    """Where hands touch, Holistic gives one hand twice, or gives the left one as the right. Such a hand counts once."""
    hands = dict(theirs.get("hands", {}))
    for side, other in (("left", "right"), ("right", "left")):
        if on_one_hand(hands.get(side), part(ours, other)) and (is_doubled(theirs) or not hands.get(other)):
            misplaced = hands.pop(side)
            return theirs | {"hands": {other: hands.get(other) or misplaced}}
    return theirs


@pytest.fixture(scope="module")
def holistic(data, mediapipe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("holistic")
    mediapipe(HERE / "run_holistic.py", data / "signing.mkv", folder / "a.jsonl", folder / "a.npz")
    return people_in(folder / "a.jsonl"), np.load(folder / "a.npz")


@pytest.fixture(scope="module")
def results(data, tmp_path_factory):
    path = tmp_path_factory.mktemp("ours") / "ours.jsonl"
    posescope("run", data / "signing.mkv", "--parts", "world,hands,face,mask", "-o", path)
    return path


@pytest.mark.parametrize("lane", ["blazepose", slow("ane-sim"), "tinypose"])
def test_hands_and_face_are_holistics(lane, holistic, results, data, tmp_path):
    if lane != "blazepose":
        results = tmp_path / "other.jsonl"
        tinypose = ["-m", data / "models/tinypose.onnx", "--detector", data / "models/yolox-nano.onnx"]
        choice = ["-b", lane] if lane == "ane-sim" else tinypose
        posescope("run", data / "signing.mkv", "--parts", "hands,face", *choice, "-o", results)
    ours = people_in(results)
    theirs = [with_our_sides(*pair) for pair in zip(holistic[0], ours, strict=True)]
    for names, limit in ((["left", "right"], 4), (["face"], 2)):
        found, distance = against(theirs, ours, names, slice(2))
        assert found >= 0.95 and distance <= limit
        assert against(theirs, ours, names, slice(2, 3))[1] <= limit, "z is in the same unit"


def test_hands_that_touch_keep_their_own_points_and_sides(holistic, results):
    ours = people_in(results)
    assert any(map(is_doubled, holistic[0])), "the clip must be hard"
    assert not any(map(is_doubled, ours))
    # The signer faces the camera and never crosses her wrists.
    pairs = [(part(person, "left"), part(person, "right")) for person in ours]
    assert all(left[0][0] > right[0][0] for left, right in pairs if left and right)


def test_world_is_mediapipes(holistic, results, data, tmp_path):
    posescope("run", data / "signing.mkv", "--parts", "world", "--zero-lag", "-o", tmp_path / "both.jsonl")
    for path in (results, tmp_path / "both.jsonl"):
        found, distance = against(holistic[0], people_in(path), ["world"], slice(3))
        assert found == 1 and distance <= 0.03


def test_mask_is_mediapipes(holistic, results):
    overlaps = []
    for frame, person in enumerate(people_in(results)):
        theirs = holistic[1][str(frame)]
        rings = [np.round(16 * np.array(ring)).astype(np.int32) for ring in person["mask"]]
        ours = cv2.fillPoly(np.zeros(theirs.shape, np.uint8), rings, 1, shift=4) > 0
        overlaps.append((ours & theirs).sum() / (ours | theirs).sum())
    print(f"overlap: median {np.median(overlaps):.3f}, least {min(overlaps):.3f}")
    assert np.median(overlaps) > 0.95 and min(overlaps) > 0.85


def test_privacy_covers_holistics_face(holistic, data, tmp_path):
    posescope("run", data / "signing.mkv", "--privacy", "faces", "--confidence", 1, "-o", tmp_path / "%d.png")
    video = cv2.VideoCapture(str(data / "signing.mkv"))
    for frame, person in enumerate(holistic[0]):
        face = cv2.convexHull(np.int32(person["face"])[:, :2].copy())
        inside = cv2.fillConvexPoly(np.zeros((480, 640), np.uint8), face, 1) > 0
        detail = [
            np.median(np.abs(cv2.Laplacian(cv2.blur(picture[..., 1].astype(np.float32), (3, 3)), -1))[inside])
            for picture in (video.read()[1], cv2.imread(str(tmp_path / f"{frame}.png")))
        ]
        assert detail[1] < 0.2 * detail[0], frame


def test_openpose_face_has_ibugs_order(results, tmp_path):
    posescope("run", results, "-o", tmp_path / "op", "-o", tmp_path / "a.csv", "--format", "openpose,csv")
    person = json.loads(sorted((tmp_path / "op").iterdir())[0].read_text())["people"][0]
    face, body = (np.reshape(person[f"{key}_keypoints_2d"], (-1, 3)) for key in ("face", "pose"))
    assert face.shape == (70, 3) and (face[:68, 2] == 1).all() and not face[68:].any()
    for row in (face[2:15], face[17:27], face[31:36], face[48:55], face[54:60][::-1], face[60:65]):
        assert (np.diff(row[1:-1, 0]) > 0).all(), "each runs from the picture's left to its right"
    right_eye, left_eye = face[36:42, :2].mean(0), face[42:48, :2].mean(0)
    for eye, joint in ((right_eye, 15), (left_eye, 16)):
        assert np.linalg.norm(eye - body[:, :2], axis=1).argmin() == joint
    assert right_eye[0] < face[30, 0] < left_eye[0], "the nose is between the eyes"
    assert face[19, 1] < face[37, 1] < face[30, 1] < face[51, 1] < face[57, 1] < face[8, 1]

    saved = people_in(results)[40]
    rows = {row["joint"]: row for row in csv.DictReader((tmp_path / "a.csv").open()) if row["frame"] == "40"}
    assert [float(rows["face.467"][axis]) for axis in "xyz"] == saved["face"][467]
    assert [float(rows["left_hand.20"][axis]) for axis in "xyz"] == saved["hands"]["left"][20]
    assert [float(rows["left_wrist"][f"world_{axis}"]) for axis in "xyz"] == saved["world"][15]
    assert [float(rows["mask.0.5"][axis]) for axis in "xy"] == saved["mask"][0][5]
