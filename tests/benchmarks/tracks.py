"""Score and time posescope's tracking on the labelled clips, beside Ultralytics' trackers on the same model file.

Usage: tracks.py DATA, in the environment of .ci/python.sh, with the package lap added for Ultralytics.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from ultralytics import YOLO

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "tests/oracles"))
import score  # noqa: E402

CLIPS = ("campus", "kitti", "street")
ROUNDS = 7

Frames = list[dict[str, Any]]


def by_ultralytics(model: Path, clip: Path, tracker: str) -> Frames:
    """One of its trackers with the default settings, as `yolo track` runs it."""
    frames: Frames = []
    for result in YOLO(model, task="pose").track(clip, tracker=f"{tracker}.yaml", stream=True, verbose=False):
        ids = [] if result.boxes.id is None else result.boxes.id.int().tolist()
        people = [{"id": who, "xy": xy} for who, xy in zip(ids, result.keypoints.data[..., :2].numpy(), strict=False)]
        frames.append({"frame": len(frames), "people": people})
    return frames


def run_seconds(clip: Path, options: list[object], output: Path) -> float:
    command = [ROOT / "build/release/posescope", "run", clip, "--threads", 2, *options, "-o", output]
    start = time.perf_counter()
    subprocess.run([str(part) for part in command], check=True, capture_output=True)
    return time.perf_counter() - start


def both_ways(clip: Path, options: list[object], scratch: Path) -> tuple[Frames, Frames, float]:
    """The frames with hindsight and with --causal, and the ratio of their median times. They take turns."""
    whole, causal = scratch / "whole.jsonl", scratch / "causal.jsonl"
    times = [
        (run_seconds(clip, options, whole), run_seconds(clip, [*options, "--causal"], causal)) for _ in range(ROUNDS)
    ]
    slower, faster = (statistics.median(column) for column in zip(*times, strict=True))
    return score.read(str(whole)), score.read(str(causal)), slower / faster


def print_row(name: str, data: Path, frames: list[Frames], ratios: str = "") -> None:
    each = [score.tracks(one, str(data / f"tracks/{clip}.gt.txt")) for one, clip in zip(frames, CLIPS, strict=True)]
    idf1, found, precision = (statistics.mean(one[key] for one in each) for key in ("idf1", "found", "precision"))
    print(f"| {name} | {idf1:.3f} | {found:.0%} | {precision:.2f} | {sum(one['ids'] for one in each)} | {ratios} |")


def main(data: Path, scratch: Path) -> None:
    clips = [data / f"tracks/{clip}.mp4" for clip in CLIPS]
    yolo = data / "brought/yolo26n-pose-end2end.onnx"
    models: dict[str, list[object]] = {
        "BlazePose": [],
        "TinyPose with YOLOX-nano": [
            "-m",
            data / "models/tinypose.onnx",
            "--detector",
            data / "models/yolox-nano.onnx",
        ],
        "YOLO26n-pose": ["-m", yolo],
    }
    for name, options in models.items():
        runs = [both_ways(clip, options, scratch) for clip in [*clips, data / "yoga.mp4"]]
        print_row(name, data, [run[0] for run in runs[:-1]], ", ".join(f"{run[2]:.2f}" for run in runs))
        print_row("The same with `--causal`", data, [run[1] for run in runs[:-1]])
    for tracker in ("tracktrack", "botsort", "bytetrack"):
        print_row(f"That file in Ultralytics, {tracker}", data, [by_ultralytics(yolo, clip, tracker) for clip in clips])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
