"""The wheel that POSESCOPE_WHEEL names, in a Debian root with nothing but Python. Making that takes the superuser."""

import os
import platform
import shutil
import subprocess
import sys

import cv2
import numpy as np
from conftest import ROOT, examples, run


def test_the_manuals_examples_run_beside_opencv(clip, frames, tmp_path):
    subprocess.check_call([ROOT / "cmake/apt-install", "debootstrap"])
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    subprocess.check_output(["debootstrap", "--variant=minbase", "--include=python3-venv", release, tmp_path])
    wheels = ["--only-binary=:all:", "--dest", tmp_path / "wheels", os.environ["POSESCOPE_WHEEL"]]
    subprocess.check_output([sys.executable, "-m", "pip", "download", *wheels, "opencv-python-headless"])
    shutil.copy(clip, tmp_path)
    shutil.copy(ROOT / "tests/data/networks/yolo-pose.onnx", tmp_path / "net.onnx")
    cv2.imwrite(str(tmp_path / "photo.png"), frames[-1])

    def inside(*command):
        return subprocess.check_output(
            [shutil.which("chroot"), tmp_path, *command], env={"PATH": "/usr/bin"}, text=True
        )

    inside("python3", "-m", "venv", "/venv")
    inside("/venv/bin/pip", "install", "--no-index", "--find-links", "/wheels", "posescope", "opencv-python-headless")
    video, picture = (inside("/venv/bin/python", "-c", example) for example in examples("python"))
    expected = [[person["id"], *person["keypoints"][0]] for people in run(clip) for person in people]
    np.testing.assert_array_equal(np.loadtxt(video.splitlines(), np.float32), np.float32(expected))
    assert picture.startswith("2 people\n")
    inside("/venv/bin/python", "-c", "import posescope, cv2")
    shutil.rmtree(tmp_path)
