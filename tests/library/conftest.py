import json
import re
import subprocess
from pathlib import Path

import cv2
import pytest

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build/release"


def command(*arguments):
    done = subprocess.run([BUILD / "posescope", *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run(source, *options):
    """The people in each frame, as `posescope run --causal` gives them."""
    return [
        json.loads(line)["people"] for line in command("run", source, "--causal", "-o", "-", *options).splitlines()[1:]
    ]


def examples(language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Two people of the demo clip, stored without loss so that every decoder gives the same pixels."""
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    cut = ["-ss", "2.8", "-i", BUILD / "data/demo.mp4", "-frames:v", "16", "-vf", "scale=640:360"]
    subprocess.run(["ffmpeg", "-v", "error", *cut, "-c:v", "libx264rgb", "-qp", "0", path], check=True)
    return path


@pytest.fixture(scope="session")
def frames(clip):
    video, pictures = cv2.VideoCapture(str(clip)), []
    while (picture := video.read()[1]) is not None:
        pictures.append(picture)
    return pictures
