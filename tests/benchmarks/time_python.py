"""Time a pose library's Python call on a video's frames, without their decoding, and print its figures as JSON.

Usage: time_python.py posescope|mediapipe|rtmlib VIDEO [RTMPOSE.onnx YOLOX.onnx]
       time_python.py memory VIDEO        posescope's resident memory over 10,000 frames
"""

import itertools
import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import cv2

Track = Callable[[Any, float], object]


def frames(path: str) -> Iterator[tuple[Any, float]]:
    """The video again and again, with a clock that runs on."""
    number = 0
    while True:
        video = cv2.VideoCapture(path)
        while (frame := video.read()[1]) is not None:
            yield frame, number / video.get(cv2.CAP_PROP_FPS)
            number += 1


def load(library: str, networks: list[str]) -> Track:
    """Each library is imported only here, since no environment has them all."""
    if library == "mediapipe":
        import mediapipe

        pose = mediapipe.solutions.pose.Pose()
        return lambda frame, _: pose.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
    if library == "rtmlib":
        import rtmlib

        files = {"pose_class": "RTMPose", "pose": networks[0], "det_class": "YOLOX", "det": networks[1]}
        # At 30 frames a second, it then searches about as often as posescope does.
        tracker = rtmlib.PoseTracker(
            lambda **options: rtmlib.Custom(**files, det_input_size=(416, 416), **options), det_frequency=3
        )
        return lambda frame, _: tracker(frame)
    import posescope

    model, detector = networks or (None, None)
    return posescope.Tracker(model, detector=detector, threads=2)


def call_times(track: Track, video: str) -> dict[str, float]:
    """As `bench` does, it leaves out the first frame and times the next 100."""
    times = []
    for frame, seconds in itertools.islice(frames(video), 101):
        start = time.perf_counter()
        track(frame, seconds)
        times.append(1e3 * (time.perf_counter() - start))
    return {"median": statistics.median(times[1:]), "mean": statistics.mean(times[1:])}


def resident_megabytes(track: Any, video: str) -> dict[int, float]:
    import psutil

    sizes = {}
    for number, (frame, seconds) in enumerate(itertools.islice(frames(video), 10_000), 1):
        _ = [person.keypoints for person in track(frame, seconds)]
        if number % 1000 == 0:
            sizes[number] = round(psutil.Process().memory_info().rss / 1e6, 1)
    return sizes


if __name__ == "__main__":
    library, video, *networks = sys.argv[1:]
    measure = resident_megabytes if library == "memory" else call_times
    print(json.dumps(measure(load(library, networks), video)))
