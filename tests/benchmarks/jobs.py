"""Time whole jobs, and the networks that they rest on, and print the first table of docs/performance.md.

tests/benchmarks/run --jobs DATA sets this up. DATA is the folder that docs/testing.md describes.
"""

import argparse
import json
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import onnx
from compare import (
    HERE,
    PROGRAM,
    Row,
    Times,
    bench,
    command_ms,
    frame_ms,
    network_times,
    output,
    print_table,
    ready_backends,
)

ANY_PEER = ("onnxruntime", "openvino", "openvino-bf16")


def as_float32(half: Path, folder: Path) -> Path:
    """The peers would otherwise spend time on casts, which they don't with the usual file."""
    model = onnx.load(half)
    attributes = [attribute for node in model.graph.node for attribute in node.attribute]
    for tensor in [*model.graph.initializer, *(attribute.t for attribute in attributes)]:
        if tensor.data_type == onnx.TensorProto.FLOAT16:
            tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor).astype("f4"), tensor.name))
    for attribute in attributes:
        if attribute.name == "to" and attribute.i == onnx.TensorProto.FLOAT16:
            attribute.i = onnx.TensorProto.FLOAT
    del model.graph.value_info[:]
    onnx.save(model, folder / "yolo11n-pose.onnx")
    return folder / "yolo11n-pose.onnx"


def with_and_without_hdr(video: Path, folder: Path) -> tuple[Path, Path]:
    """As an iPhone records: 1080p HEVC in 10 bits."""
    plain = (
        "scale=1920:1080:force_original_aspect_ratio=decrease,pad=1920:1080:-1:-1,format=yuv420p10le,"
        "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv"
    )
    hlg = f"{plain},zscale=t=arib-std-b67:p=bt2020:m=bt2020nc:npl=203"
    for name, filters in (("hlg.mp4", hlg), ("plain.mp4", plain)):
        output("ffmpeg", "-nostdin", "-i", video, "-vf", filters, "-c:v", "libx265", "-preset", "fast", folder / name)
    return folder / "hlg.mp4", folder / "plain.mp4"


def as_4k(video: Path, folder: Path) -> Path:
    fitted = "scale=3840:2160:force_original_aspect_ratio=decrease,pad=3840:2160:-1:-1,format=yuv420p10le"
    output("ffmpeg", "-nostdin", "-i", video, "-vf", fitted, "-c:v", "libx265", "-preset", "fast", folder / "4k.mp4")
    return folder / "4k.mp4"


def large_video_times(small: Path, large: Path) -> Times:
    decoding = command_ms("ffmpeg", "-nostdin", "-i", large, "-f", "null", "-")
    runs = [command_ms(PROGRAM, "run", video, "--causal", "-o", "-", "--threads", 2) for video in (small, large)]
    return {"cpu": runs[1], "ffmpeg and the small clip": decoding + runs[0]}


def top_down_times(video: Path, model: Path, detector: Path) -> Times:
    lines = output(
        PROGRAM, "run", video, "--causal", "-m", model, "--detector", detector, "-o", "-", "--threads", 2
    ).splitlines()
    frames = [json.loads(line)["ms"] for line in lines[11:]]
    return {
        "cpu": statistics.mean(ms["total"] for ms in frames),
        "the pose network": statistics.mean(ms["network"] for ms in frames),
    }


def picture_times(coco: Path) -> Times:
    command = (PROGRAM, "eval", coco / "images", "--labels", coco / "keypoints.json", "--threads", 2, "--json")
    return {
        "cpu": json.loads(output(*command))["lanes"][0]["frame_ms"]["p50"],
        "its landmark network": bench("blazepose", "cpu", 300)["network_ms"]["p50"],
    }


def clip_times(video: Path, model: Path) -> Times:
    theirs = output(sys.executable, HERE / "run_ultralytics.py", model, video).splitlines()[-1]
    return {"cpu": frame_ms(video, "-m", model), "ultralytics": float(theirs)}


def plan(data: Path, scratch: Path) -> tuple[dict[str, Callable[[], Times]], list[Row]]:
    alone, street, models = data / "yoga.mp4", data / "tracks/street.mp4", data / "models"
    hlg, plain = with_and_without_hdr(alone, scratch)
    works: dict[str, Callable[[], Times]] = {
        "picture": partial(picture_times, data / "coco"),
        "hdr": lambda: {"cpu": frame_ms(hlg), "the clip without HDR": frame_ms(plain)},
        "street": lambda: {"cpu": frame_ms(street), "one thread": frame_ms(street, threads=1)},
        "clip": partial(clip_times, alone, data / "brought/yolo26n-pose-end2end.onnx"),
        "4k": partial(large_video_times, alone, as_4k(alone, scratch)),
        "top-down": partial(top_down_times, alone, models / "tinypose.onnx", models / "yolox-nano.onnx"),
    }
    networks = {
        "int8": (data / "brought/yolo11n-pose-int8.onnx", ["cpu-int8"]),
        "YOLO11n-pose": (as_float32(data / "brought/yolo11n-pose-half.onnx", scratch), ["cpu", "cpu-bf16"]),
        "RTMPose-t": (models / "rtmpose-t-standin.onnx", ["cpu", "cpu-bf16"]),
        "YOLOX-nano": (models / "yolox-nano.onnx", ["cpu"]),
    }
    for name, (file, backends) in networks.items():
        works[name] = partial(network_times, file, file, ready_backends(backends), 200)
    rows = [
        Row("A COCO picture", "picture", ("its landmark network",), is_cost=True),
        Row("A frame of 1080p HLG", "hdr", ("the clip without HDR",), is_cost=True),
        Row("A clip of 4K 10-bit HEVC", "4k", ("ffmpeg and the small clip",), is_cost=True),
        Row("A frame with TinyPose and YOLOX-nano", "top-down", ("the pose network",), is_cost=True),
        Row("A frame of a street", "street", ("one thread",)),
        Row("A frame with YOLO26n-pose", "clip", ("ultralytics",)),
        Row("yolo11n-pose-int8.onnx on `cpu-int8`", "int8", ANY_PEER, backend="cpu-int8"),
    ]
    for name in ("YOLO11n-pose", "RTMPose-t"):
        rows.append(Row(f"{name} on `cpu-bf16`", name, ("openvino-bf16",), backend="cpu-bf16"))
    return works, rows + [Row(name, name) for name in ("YOLO11n-pose", "RTMPose-t", "YOLOX-nano")]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=Path, required=True, metavar="DATA")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_table(*plan(args.jobs, Path(folder)), args.rounds)
