"""Time posescope and its peers in turns, on two threads, and print the table of docs/performance.md.

tests/benchmarks/run sets this up.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
BUILD = HERE.parents[1] / "build/release"
PROGRAM = BUILD / "posescope"
BOX = "590,80,130,370"  # the man in the demo clip
FLOAT32_PEERS = ("litert", "pytorch", "onnxruntime", "openvino")

Times = dict[str, float]


def output(*command: object) -> str:
    return subprocess.run([str(part) for part in command], check=True, capture_output=True, text=True).stdout


def bench(model: object, backend: str, frames: int, threads: int = 2) -> dict[str, Any]:
    options = ["-m", model, "-b", backend, "--box", BOX, "--threads", threads, "--frames", frames]
    return json.loads(output(PROGRAM, "bench", *options, "--json"))["lanes"][0]


def ready_backends(wanted: list[str]) -> list[str]:
    ready = [line.split()[1] for line in output(PROGRAM, "backends").splitlines() if "ready" in line]
    return [name for name in wanted if name in ready]


def network_times(model: object, file: Path, backends: list[str], frames: int) -> Times:
    ours = {backend: bench(model, backend, frames)["network_ms"]["p50"] for backend in backends}
    return ours | json.loads(output(sys.executable, HERE / "time_peers.py", file, "--threads", 2).splitlines()[-1])


def frame_ms(video: Path, *options: object, threads: int = 2) -> float:
    """As run_mediapipe.py measures it: the mean time between results, with decoding, from the twelfth on.

    A batch of frames ends with that one on two threads, so none of the timed work has been done ahead.
    """
    command = [str(part) for part in (PROGRAM, "run", video, "--causal", "-o", "-", "--threads", threads, *options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        steady = [time.perf_counter() for _ in process.stdout or []][11:]
    return 1e3 * (steady[-1] - steady[0]) / (len(steady) - 1)


def frame_times(mediapipe: Path, script: Path, video: Path, *options: str) -> Times:
    with tempfile.NamedTemporaryFile() as scratch:
        return {"cpu": frame_ms(video, *options), "mediapipe": float(output(mediapipe, script, video, scratch.name))}


def python_call(python: object, *arguments: object) -> Times:
    return json.loads(output(python, HERE / "time_python.py", *arguments).splitlines()[-1])


def python_and_bench(video: Path) -> Times:
    lane = json.loads(output(PROGRAM, "bench", video, "--threads", 2, "--frames", 100, "--json"))["lanes"][0]
    return {"cpu": python_call(sys.executable, "posescope", video)["median"], "bench": lane["frame_ms"]["p50"]}


def python_and_peer(python: object, peer: str, *files: Path) -> Times:
    return {
        "cpu": python_call(sys.executable, "posescope", *files)["mean"],
        peer: python_call(python, peer, *files)["mean"],
    }


def command_ms(*command: object) -> float:
    start = time.perf_counter()
    output(*command)
    return 1e3 * (time.perf_counter() - start)


def other_times(vitpose: Path, video: Path) -> Times:
    with tempfile.TemporaryDirectory() as folder:
        return {
            "landmarks on 2 threads": bench("blazepose", "cpu", 100)["network_ms"]["p50"],
            "landmarks on 16 threads": bench("blazepose", "cpu", 100, 16)["network_ms"]["p50"],
            "a frame": frame_ms(video),
            "a frame with an annotated video": frame_ms(video, "-o", f"{folder}/a.mp4"),
            "launch to a saved first frame": command_ms(
                PROGRAM, "demo", "--frames", 1, "--screenshot", f"{folder}/a.jpg"
            ),
            "loading ViTPose": bench(vitpose, "cpu", 1)["load_ms"],
        }


@dataclass
class Row:
    title: str
    work: str
    peers: tuple[str, ...] = FLOAT32_PEERS
    model: object = None  # for the arithmetic limit
    backend: str = "cpu"
    number_format: str = "float32"
    is_cost: bool = False  # The ratio is our time over the other, where it is usually the other way round.

    def cells(self, samples: dict[str, dict[str, list[float]]]) -> list[object]:
        rounds = samples[self.work]
        median = {key: statistics.median(values) for key, values in rounds.items()}
        peers = [peer for peer in self.peers if peer in median]
        if self.backend not in median or not peers:
            return [self.title, "can't run here", "", "", "", "", "", ""]
        best, ours = min(peers, key=lambda peer: median[peer]), median[self.backend]
        ratios = [theirs / own for theirs, own in zip(rounds[best], rounds[self.backend])]
        ratio = median[best] / ours
        if self.is_cost:
            ratio, ratios = 1 / ratio, [1 / single for single in ratios]
        cells: list[object] = [self.title, f"{ours:.2f}", best, f"{median[best]:.2f}", f"{ratio:.2f}"]
        cells.append(f"{min(ratios):.2f} to {max(ratios):.2f}")
        if not (self.model and (peaks := samples["peak"].get(self.number_format))):
            return [*cells, "", ""]
        limit = 1e3 * bench(self.model, "cpu", 1)["gflop"] / statistics.median(peaks)
        return [*cells, f"{limit:.1f}", f"{limit / ours:.0%}"]


def print_table(works: dict[str, Callable[[], Times]], rows: list[Row], rounds: int) -> None:
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        for work, measure in works.items():
            for key, value in measure().items():
                samples[work][key].append(round(value, 2))
    print(output(PROGRAM, "bench", "--frames", 1).splitlines()[0].split(";")[0])
    print("\n| Work | Our ms | Beside | Its ms | Ratio | Single rounds | Limit, ms | Share |\n" + "|---" * 8 + "|")
    for row in rows:
        print("|", " | ".join(map(str, row.cells(samples))), "|")
    print("\nEvery round:", json.dumps(samples))


def plan(args: argparse.Namespace) -> tuple[dict[str, Callable[[], Times]], list[Row]]:
    """What a round measures, and the rows that come of it."""
    if args.python:
        calls: dict[str, Callable[[], Times]] = {
            "bench": partial(python_and_bench, args.video),
            "mediapipe": partial(python_and_peer, args.mediapipe, "mediapipe", args.video),
            "rtmlib": partial(python_and_peer, sys.executable, "rtmlib", args.video, *args.networks),
        }
        return calls, [Row(f"A frame from Python, beside {peer}", peer, (peer,)) for peer in calls]
    if args.parts:
        parts = partial(
            frame_times, args.mediapipe, HERE.parent / "oracles/run_holistic.py", args.video, "--parts", "hands,face"
        )
        return {"parts": parts}, [Row("A frame with hands and face", "parts", ("mediapipe",))]
    works: dict[str, Callable[[], Times]] = {
        "peak": lambda: json.loads(output(BUILD / "peak_benchmark")),
        "landmarks": partial(network_times, "blazepose", BUILD / "data/pose_landmark_full.tflite", ["cpu"], 100),
        "frame": partial(frame_times, args.mediapipe, HERE / "run_mediapipe.py", args.video),
        "vitpose": partial(
            network_times, args.vitpose, args.vitpose, ready_backends(["cpu", "cpu-bf16", "cpu-int8"]), 10
        ),
        "others": partial(other_times, args.vitpose, args.video),
    }
    rows = [
        Row("BlazePose's landmark network", "landmarks", model="blazepose"),
        Row("A frame, with decoding and search", "frame", ("mediapipe",)),
        Row("ViTPose-B on `cpu`", "vitpose", model=args.vitpose),
        Row("ViTPose-B on `cpu-bf16`", "vitpose", ("openvino-bf16",), args.vitpose, "cpu-bf16", "bfloat16"),
        Row("ViTPose-B on `cpu-int8`", "vitpose", ("onnxruntime-int8",), args.vitpose, "cpu-int8", "int8"),
    ]
    for file in args.networks:
        works[file.stem] = partial(network_times, file, file, ready_backends(["cpu", "cpu-int8"]), 100)
        rows.append(Row(file.name, file.stem, model=file))
    rows += [Row(f"{file.name} on `cpu-int8`", file.stem, ("cpu",), backend="cpu-int8") for file in args.networks]
    return works, rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path, help="of one person")
    parser.add_argument("networks", type=Path, nargs="*", help="ONNX files")
    parser.add_argument("--mediapipe", type=Path, required=True, help="a Python that has it")
    parser.add_argument("--vitpose", type=Path, default=HERE.parents[1] / "build/standin")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--parts", action="store_true", help="only the row with hands and face")
    parser.add_argument("--python", action="store_true", help="only the module; give an RTMPose and a YOLOX file")
    args = parser.parse_args()
    print_table(*plan(args), args.rounds)
    if args.python:
        print("Resident MB after so many frames:", python_call(sys.executable, "memory", args.video))
    elif not args.parts:
        print("The window:", output(BUILD / "window_benchmark", args.video))
