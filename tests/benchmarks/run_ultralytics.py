"""Print the mean ms between the results of Ultralytics' `track`, with its default settings, from the twelfth on.

Usage: run_ultralytics.py MODEL VIDEO
"""

import sys
import time

from ultralytics import YOLO

model, video = sys.argv[1:]
steady = [time.perf_counter() for _ in YOLO(model, task="pose").track(video, stream=True, verbose=False)][11:]
print(1e3 * (steady[-1] - steady[0]) / (len(steady) - 1))
