import os
import subprocess
import sys
from pathlib import Path

import cv2
import make_standin
import numpy as np
import onnx
import onnxruntime
import pytest
from safetensors.numpy import load_file

ROOT = Path(__file__).parents[2]
PROGRAM = ROOT / "build/release/posescope"
BUNDLED = PROGRAM.parent / "data"
SMALL = [ROOT / "tests/data/checkpoints" / kind for kind in ("simple", "classic", "plus")]


def slow(*values):
    """A case of a parametrized test that only .ci/full runs."""
    return pytest.param(*values, marks=pytest.mark.slow)


def posescope(*arguments, status=0):
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def is_ready(backend):
    return any(f" {backend} " in line and "ready" in line for line in posescope("backends").splitlines())


def require(backend):
    if not is_ready(backend):
        pytest.skip(f"{PROGRAM.name} has no {backend} on this processor")


def infer(model, crop, backend, folder):
    np.save(folder / "input.npy", crop)
    posescope("infer", model, "--input", folder / "input.npy", "--output", folder / backend, "--backend", backend)
    return {path.stem: np.load(path) for path in (folder / backend).iterdir()}


def run_exported(model, x, folder, written="exported.onnx", precision="float32"):
    """What ONNX Runtime makes of the model's ONNX export."""
    posescope("export", model, "-o", folder / "exported.onnx", "--precision", precision)
    onnx.checker.check_model(folder / written, full_check=True)
    session = onnxruntime.InferenceSession(folder / written)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, {session.get_inputs()[0].name: x})))


def real_crops(model, folder):
    """The network's inputs for the man in the demo clip, at two distances."""
    boxes = ["--box", "590,80,130,370", "--box", "500,60,300,520"]
    tensor = "input_1" if model == "blazepose" else "pixel_values"
    posescope("run", "demo", "-m", model, *boxes, "--frames", 1, "--dump", folder / "crop%d.npy", "--tensor", tensor)
    return np.load(folder / "crop0.npy")[:, None]


PART_NETWORKS = {
    "hand_recrop": 256,
    "hand_landmark_full": 224,
    "face_detection_short_range": 128,
    "face_landmark": 192,
    "face_detection_full_range_sparse": 192,
}


def part_input(network):
    """The woman's hand or the man's face in the demo clip."""
    frame, (x, y, side) = (100, (889, 657, 80)) if network.startswith("hand") else (66, (596, 38, 64))
    video = cv2.VideoCapture(str(BUNDLED / "demo.mp4"))
    video.set(cv2.CAP_PROP_POS_FRAMES, frame)
    crop = cv2.resize(video.read()[1][y : y + side, x : x + side, ::-1], (PART_NETWORKS[network],) * 2)
    crop = crop[None].astype(np.float32) / 255
    return 2 * crop - 1 if "detection" in network else crop


def detector_input(folder):
    return 2 * real_crops("blazepose", folder)[0, :, 16:240, 16:240] - 1


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("POSESCOPE_TEST_DATA", "unset"))
    if not folder.is_dir():
        pytest.skip("POSESCOPE_TEST_DATA does not name the data that docs/testing.md lists")
    return folder


@pytest.fixture(scope="session")
def mediapipe():
    """Runs a script in MediaPipe's own environment."""
    python, packages = ROOT / "build/mediapipe/bin/python", Path(__file__).with_name("requirements-mediapipe.txt")
    subprocess.check_call([sys.executable, "-m", "venv", python.parents[1]])
    subprocess.check_call([python, "-m", "pip", "install", "--quiet", "--no-compile", "--no-deps", "-r", packages])
    return lambda *arguments: subprocess.check_call([python, *arguments])


@pytest.fixture(scope="session")
def standin():
    """ViTPose-B's names, shapes and size on a real ViT's weights. It is no pose model; see make_standin.py."""
    folder = ROOT / "build/standin"
    if not (folder / "preprocessor_config.json").exists():
        make_standin.write(folder, load_file(Path(__file__).with_name("standin_head.safetensors")))
    return folder
