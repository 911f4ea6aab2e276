"""Time posescope and its peers in turns, on two threads, and print the table of docs/performance.md.

Usage: compare.py MEDIAPIPE_PYTHON VITPOSE_FOLDER VIDEO [--rounds 5] [--parts]     tests/benchmarks/run sets this up.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).parent
BUILD = HERE.parents[1] / "build/release"
PROGRAM = BUILD / "posescope"
BOX = "590,80,130,370"  # the man in the demo clip


def output(*command: object) -> str:
    return subprocess.run([str(part) for part in command], check=True, capture_output=True, text=True).stdout


def network_ms(model: object, backend: str, frames: int, threads: int = 2) -> float:
    report = output(
        PROGRAM,
        "bench",
        "-m",
        model,
        "-b",
        backend,
        "--box",
        BOX,
        "--threads",
        threads,
        "--frames",
        frames,
        "--json",
    )
    return float(json.loads(report)["lanes"][0]["network_ms"]["p50"])


def frame_ms(video: Path, *options: str) -> float:
    """As run_mediapipe.py measures it: the mean time between results, with decoding, after the first ten."""
    command = [str(PROGRAM), "run", str(video), "-o", "-", "--threads", "2", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        steady = [time.perf_counter() for _ in process.stdout or []][11:]
    return 1e3 * (steady[-1] - steady[0]) / (len(steady) - 1)


def command_ms(*arguments: object) -> float:
    start = time.perf_counter()
    output(PROGRAM, *arguments)
    return 1e3 * (time.perf_counter() - start)


def measure_parts(mediapipe: Path, video: Path) -> dict[str, float]:
    with tempfile.NamedTemporaryFile() as scratch:
        holistic = float(output(mediapipe, HERE.parent / "oracles/run_holistic.py", video, scratch.name))
    return {"parts cpu": frame_ms(video, "--parts", "hands,face"), "parts holistic": holistic}


def measure(mediapipe: Path, vitpose: Path, video: Path) -> dict[str, float]:
    def peers(work: str, model: Path) -> dict[str, float]:
        report = output(sys.executable, HERE / "time_peers.py", model, "--threads", 2)
        return {f"{work} {peer}": ms for peer, ms in json.loads(report.splitlines()[-1]).items()}

    times = {"landmarks cpu": network_ms("blazepose", "cpu", 100)}
    times |= peers("landmarks", BUILD / "data/pose_landmark_full.tflite")
    times["landmarks cpu on 16 threads"] = network_ms("blazepose", "cpu", 100, 16)
    with tempfile.NamedTemporaryFile(suffix=".jpg") as picture:
        times["launch to a saved first frame"] = command_ms("demo", "--frames", 1, "--screenshot", picture.name)
    times["launch to vitpose's first pose"] = command_ms(
        "run", "demo", "-m", vitpose, "--frames", 1, "--box", BOX, "-o", "-"
    )
    times["frame cpu"] = frame_ms(video)
    with tempfile.NamedTemporaryFile() as scratch:
        times["frame mediapipe"] = float(output(mediapipe, HERE / "run_mediapipe.py", video, scratch.name))
    times |= measure_parts(mediapipe, video)
    ready = [line.split()[1] for line in output(PROGRAM, "backends").splitlines() if "ready" in line]
    times |= {f"vitpose {name}": network_ms(vitpose, name, 10) for name in ready if name.startswith("cpu")}
    return times | peers("vitpose", vitpose)


# The work, our key, the peers' keys, and the target ratio.
ROWS = [
    ("BlazePose landmarks", "landmarks cpu", ["landmarks litert", "landmarks openvino"], 1.5),
    ("A frame of the video", "frame cpu", ["frame mediapipe"], 2),
    ("The same with hands and face", "parts cpu", ["parts holistic"], 2),
    ("ViTPose-B, cpu", "vitpose cpu", ["vitpose pytorch", "vitpose onnxruntime", "vitpose openvino"], 1.15),
    ("ViTPose-B, cpu-int8", "vitpose cpu-int8", ["vitpose onnxruntime-int8"], 1.5),
    ("ViTPose-B, cpu-bf16", "vitpose cpu-bf16", ["vitpose openvino-bf16"], 1.1),
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("mediapipe", "vitpose", "video"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--parts", action="store_true", help="only the row with hands and face")
    args = parser.parse_args()
    samples: dict[str, list[float]] = defaultdict(list)
    for _ in range(args.rounds):
        times = (
            measure_parts(args.mediapipe, args.video)
            if args.parts
            else measure(args.mediapipe, args.vitpose, args.video)
        )
        for key, ms in times.items():
            samples[key].append(ms)
    median = {key: statistics.median(values) for key, values in samples.items()}
    print(output(PROGRAM, "bench", "--frames", 1).splitlines()[0].split(";")[0])
    print("\n| Work | posescope | Best peer | Ratio | Target |\n|---|---|---|---|---|")
    for work, ours, others, target in ROWS:
        best = min((key for key in others if key in median), key=lambda key: median[key], default=None)
        if ours in median and best:
            print(f"| {work} | {median[ours]:.1f} ms | {median[best]:.1f} ms, {best.split()[1]} ", end="")
            print(f"| {median[best] / median[ours]:.2f} | {target} |")
        elif not args.parts:
            print(f"| {work} | can't run here | | | {target} |")
    print("\nEvery round:", json.dumps({key: [round(ms, 1) for ms in values] for key, values in samples.items()}))
    if not args.parts:
        print("The window:", output(BUILD / "window_benchmark"))
