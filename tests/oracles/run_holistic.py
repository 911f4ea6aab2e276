"""Run MediaPipe Holistic on a video, and write its hands, face and 3D points as the lines of a .jsonl have them.

Prints the mean time per frame in ms, with decoding, after the first ten frames. With MASKS.npz it also saves each
frame's mask, which takes longer.
Usage: run_holistic.py VIDEO OUT.jsonl [MASKS.npz]     Needs: mediapipe==0.10.21, in an environment of its own
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import cv2
import mediapipe as mp
import numpy as np


def person_of(found: Any, width: int, height: int) -> dict[str, Any]:
    def pixels(part: Any) -> list[list[float]]:
        return [[p.x * width, p.y * height, p.z * width] for p in part.landmark]

    hands = {"left": found.left_hand_landmarks, "right": found.right_hand_landmarks}
    person = {
        "world": [[p.x, p.y, p.z] for p in found.pose_world_landmarks.landmark],
        "hands": {side: pixels(hand) for side, hand in hands.items() if hand},
    }
    return person | ({"face": pixels(found.face_landmarks)} if found.face_landmarks else {})


video, with_masks = cv2.VideoCapture(sys.argv[1]), len(sys.argv) > 3
lines: list[str] = []
masks, times = {}, []
with mp.solutions.holistic.Holistic(enable_segmentation=with_masks, smooth_segmentation=False) as holistic:
    while True:
        start = time.perf_counter()
        if (image := video.read()[1]) is None:
            break
        found = holistic.process(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
        times.append(time.perf_counter() - start)
        people = [person_of(found, image.shape[1], image.shape[0])] if found.pose_landmarks else []
        if people and with_masks:
            masks[str(len(lines))] = found.segmentation_mask > 0.5
        lines.append(json.dumps({"frame": len(lines), "people": people}))
Path(sys.argv[2]).write_text("\n".join(lines) + "\n")
if with_masks:
    np.savez_compressed(sys.argv[3], **masks)
print(round(1e3 * np.mean(times[10:] or times), 2))
