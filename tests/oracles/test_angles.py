"""Angles in space, against motion capture and in Blender."""

import io
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, posescope, slow


def angles_in(results, *options):
    table = posescope("run", results, "--format", "angles", "-o", "-", *options)
    return np.genfromtxt(io.StringIO(table), delimiter=",", names=True, dtype=None, encoding="utf8")


def errors_of(ours, labels):
    """The RMS error of the knees and of the hips."""
    truth = np.genfromtxt(labels, delimiter=",", names=True)
    ours = ours[ours["time"] <= truth["time"][-1]]
    assert set(ours["measured_in"]) == {"space"}
    misses = [ours[name] - np.interp(ours["time"], truth["time"], truth[name]) for name in truth.dtype.names[1:]]
    assert np.isfinite(misses).mean() >= 0.95
    return np.sqrt(np.nanmean(np.square(misses), axis=1)).reshape(2, 2).mean(axis=1)


def test_knees_and_hips_are_those_of_motion_capture(data):
    clips = [data / "mocap" / name for name in ("squat", "walk")]
    knees, hips = np.mean([errors_of(angles_in(f"{clip}.mp4"), f"{clip}.angles.csv") for clip in clips], axis=0)
    assert knees <= 7
    assert hips <= 8


@pytest.mark.parametrize(
    "lane",
    [
        ("-m", "models/tinypose.onnx", "--detector", "models/yolox-nano.onnx"),
        slow(("-m", "brought/yolo26n-pose-end2end.onnx")),
    ],
)
def test_another_model_gets_its_hints_from_the_built_in_one(data, lane):
    """In the picture, this walk's knees are 15 degrees off and its hips 14."""
    ours = angles_in(data / "mocap/walk.mp4", *(word if word[0] == "-" else data / word for word in lane))
    assert errors_of(ours, data / "mocap/walk.angles.csv") == pytest.approx([0, 0], abs=12)


@pytest.fixture(scope="module")
def walk(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("walk")
    outputs = [word for name in ("a.jsonl", "a.bvh", "a.csv") for word in ("-o", folder / name)]
    posescope("run", data / "mocap/walk.mp4", *outputs, "--format", "jsonl,bvh,angles")
    return folder


def test_saved_results_give_the_same_body_and_both_kinds_of_angle(data, walk, tmp_path):
    posescope("run", walk / "a.jsonl", "-o", tmp_path / "b.jsonl", "--picture-angles")
    assert posescope("run", tmp_path / "b.jsonl", "--format", "angles", "-o", "-") == (walk / "a.csv").read_text()
    assert posescope("run", tmp_path / "b.jsonl", "--format", "bvh", "-o", "-") == (walk / "a.bvh").read_text()
    flat = angles_in(walk / "a.jsonl", "--picture-angles")
    assert set(flat["measured_in"]) == {"picture"}
    assert str(flat.tolist()) == str(angles_in(data / "mocap/walk.mp4", "--picture-angles").tolist())


@pytest.mark.parametrize("mode", ["--zero-lag", slow("--causal")])
def test_a_golfers_curves_have_no_step_of_their_own(data, tmp_path, mode):
    """A step is one that the angle's size doesn't make: its sign flips, or it wraps round."""
    posescope("run", data / "hard/golf-swing.mp4", "-o", tmp_path / "a.jsonl", mode)
    for options in ([], ["--picture-angles"]):
        table = angles_in(tmp_path / "a.jsonl", "--person", 1, *options)
        assert np.nanmax(np.abs(np.diff(table["trunk_lean"]))) < 10
        for name in ("left_shoulder", "right_shoulder"):
            assert np.nanmax(np.abs(np.diff(table[name]))) < 60
            assert np.nanmax(table[name]) - np.nanmin(table[name]) < 250


@pytest.mark.slow
def test_blender_has_the_tables_knees(walk):
    subprocess.check_call([ROOT / "cmake/apt-install", "blender"])
    script = Path(__file__).with_name("blender_joints.py")
    command = ["blender", "--background", "--factory-startup", "--python-exit-code", "1", "--python", script]
    subprocess.check_call([*command, "--", walk / "a.bvh", walk / "joints.json"], env={"PATH": "/usr/bin"})
    frames = json.loads((walk / "joints.json").read_text())
    table = angles_in(walk / "a.jsonl")
    for side in ("Left", "Right"):
        hip, knee, ankle = (np.array([frame[side + bone] for frame in frames]) for bone in ("UpLeg", "Leg", "Foot"))
        sine = np.linalg.norm(np.cross(hip - knee, ankle - knee), axis=1)
        degrees = np.degrees(np.arctan2(sine, ((hip - knee) * (ankle - knee)).sum(axis=1)))
        assert degrees == pytest.approx(180 - np.abs(180 - table[side.lower() + "_knee"]), abs=2)
        assert (hip[:, 2] > 0.7).all(), "she stands on Blender's floor, in metres"
